"""Several raters' label maps: readers, vote table, consensus and agreement."""
