/* Which kernels this processor runs. */
#include "eval/kernel.h"

const lod_kernels *lod_kernels_for(lod_evaluator evaluator)
{
    bool best = evaluator == LOD_EVALUATOR_FAST;
#ifdef __x86_64__
    if ((best || evaluator == LOD_EVALUATOR_AVX512) && __builtin_cpu_supports("avx512f") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
        return &lod_kernels_avx512;
    }
    if ((best || evaluator == LOD_EVALUATOR_AVX2) && __builtin_cpu_supports("avx2") &&
        __builtin_cpu_supports("fma")) {
        return &lod_kernels_avx2;
    }
#endif
    return best || evaluator == LOD_EVALUATOR_PORTABLE ? &lod_kernels_portable : NULL;
}

bool lod_evaluator_available(lod_evaluator evaluator)
{
    return evaluator == LOD_EVALUATOR_REFERENCE || lod_kernels_for(evaluator) != NULL;
}

const char *lod_evaluator_name(lod_evaluator evaluator)
{
    static const char *const names[] = {
        [LOD_EVALUATOR_PORTABLE] = "portable",
        [LOD_EVALUATOR_AVX2] = "avx2",
        [LOD_EVALUATOR_AVX512] = "avx512",
        [LOD_EVALUATOR_REFERENCE] = "reference",
    };
    if (evaluator == LOD_EVALUATOR_FAST) {
        evaluator = LOD_EVALUATOR_AVX512;
        while (!lod_evaluator_available(evaluator)) {
            evaluator--;
        }
    }
    return names[evaluator];
}
