/* pyascend: lets "opdev/op_errno.h" be found without -I include/aclnn. */
#include "aclnn/opdev/op_errno.h"
