// The closest hit of one ray, on either back end.
#pragma once
#include "../../kernels/host/intersect.cuh"

DEVICE Hit intersect_closest(const World& world, const Ray& ray, int& steps) {
    return intersect_any<false>(OneLane(), world, ray, {0, 0, FAR}, steps);
}
