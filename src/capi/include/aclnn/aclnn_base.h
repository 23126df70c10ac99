/* pyascend: what every operator's header needs. */
#ifndef PYASCEND_ACLNN_BASE_H
#define PYASCEND_ACLNN_BASE_H

#include "aclnn/acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Both are optional, and may be repeated. configPath is not read. */
aclnnStatus aclnnInit(const char *configPath);
aclnnStatus aclnnFinalize(void);

#ifdef __cplusplus
}
#endif

#endif
