"""From a built scene to a view: the camera, the sky and the air, Cycles and the sensor."""
