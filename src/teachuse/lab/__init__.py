"""The lab: a local page on which a device learns as you watch. The page only draws."""
