/* What the generated entry points in libopapi call. */
#pragma once

#include "aclnn/aclnn_base.h"

/* One pair of phases, as pyascend/_rules/aclnn_forms.py has them. */
typedef struct {
    const char *first_phase, *second_phase; /* the functions' names */
    const char *const *names;               /* of the operands: the output, then the inputs */
    int index;                              /* into FORMS */
    int op;                                 /* an index into OPERATORS */
    int operand_count, options;
    int takes_scalar; /* as its last input */
    int in_place, reduces;
} OpSignature;

/* `operands` are in the order of `names`. Only a reduction has a `dim`. */
aclnnStatus pyascend_first_phase(const OpSignature *signature, const void *const *operands,
                                 const aclIntArray *dim, int keepdim, uint64_t *workspaceSize,
                                 aclOpExecutor **executor);

aclnnStatus pyascend_second_phase(const OpSignature *signature, void *workspace,
                                  uint64_t workspaceSize, aclOpExecutor *executor,
                                  aclrtStream stream);
