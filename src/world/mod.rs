//! What stands where: instances, their chunks, scatter, terrain, the camera and the environment.
