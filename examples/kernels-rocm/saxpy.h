#pragma once

// Sets y to a * x + y on the GPU. Returns nullptr, or else what went wrong.
const char* run_saxpy(float a, const float* x, float* y, int n);
