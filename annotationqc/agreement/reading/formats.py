MAP_SUFFIXES = (".png", ".tif", ".nrrd", ".nii.gz")
