"""What every scene is modelled with: solids, meshes, materials and textures, put into Blender."""
