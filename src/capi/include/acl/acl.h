/* pyascend: the runtime, which -lascendcl or -lacl_rt links. */
#ifndef PYASCEND_ACL_H
#define PYASCEND_ACL_H

#include "acl/acl_base.h"
#include "acl/acl_rt.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Once until aclFinalize. It reads $PYASCEND_PLATFORM, and does not read configPath. */
aclError aclInit(const char *configPath);

/* Memory and handles that the program has not released stay valid. */
aclError aclFinalize(void);

/* Why this thread's last failed call failed, once; then NULL. The text belongs to the library, and
 * lasts until this thread's next failure. */
const char *aclGetRecentErrMsg(void);

#ifdef __cplusplus
}
#endif

#endif
