console.log("porch");
