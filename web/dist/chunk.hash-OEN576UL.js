var t="playground.page.";function r(e){try{return localStorage.getItem(t+e)??void 0}catch{return}}function o(e,n){try{localStorage.setItem(t+e,n)}catch{}}export{r as a,o as b};
