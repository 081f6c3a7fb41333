"""Files that earlier versions wrote, and the scripts that made them."""
