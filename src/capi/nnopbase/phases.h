/* What the generated entry points in libopapi call. */
#pragma once

#include "aclnn/aclnn_base.h"

/* One form of an operator: Tensor or Scalar, in place or not. */
typedef struct {
    const char *first_phase, *second_phase; /* the functions' names */
    const char *names[3];                   /* of the two inputs and the output */
    int op;                                 /* an index into OPERATORS */
    int takes_scalar, in_place;
} OpSignature;

/* In place, `out` is `self`. */
aclnnStatus pyascend_first_phase(const OpSignature *signature, const void *self, const void *other,
                                 const void *out, uint64_t *workspaceSize,
                                 aclOpExecutor **executor);

aclnnStatus pyascend_second_phase(const OpSignature *signature, void *workspace,
                                  uint64_t workspaceSize, aclOpExecutor *executor,
                                  aclrtStream stream);
