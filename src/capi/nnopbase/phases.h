/* What the generated entry points in libopapi call. */
#pragma once

#include "aclnn/aclnn_base.h"

/* One pair of phases, as pyascend/_rules/aclnn_forms.py has them. */
typedef struct {
    const char *first_phase, *second_phase; /* the functions' names */
    const char *const *names;               /* of the output, the inputs and the attributes */
    int index;                              /* into FORMS */
    int op;                                 /* an index into OPERATORS */
    int operand_count, options;
    int takes_scalar; /* as its last input */
} OpSignature;

/* `arguments` are in the order of `names`. Each is a handle, or else points at its value. */
aclnnStatus pyascend_first_phase(const OpSignature *signature, const void *const *arguments,
                                 uint64_t *workspaceSize, aclOpExecutor **executor);

aclnnStatus pyascend_second_phase(const OpSignature *signature, void *workspace,
                                  uint64_t workspaceSize, aclOpExecutor *executor,
                                  aclrtStream stream);
