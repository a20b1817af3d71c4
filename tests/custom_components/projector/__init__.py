"""Has cameras whose streams cannot run outside its sandbox."""
