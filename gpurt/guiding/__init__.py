"""Finds the portals through which light reaches a camera in a room: see `kernels/integrator/guiding.cuh`."""
