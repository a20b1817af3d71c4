console.log("dealt");
