function i(e,t){return{setVisible(){}}}export{i as openEtcdView};
