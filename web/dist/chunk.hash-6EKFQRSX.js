var t=class{ms=250;next(){let{ms:s}=this;return this.ms=Math.min(s*2,4e3),s}reset(){this.ms=250}};export{t as a};
