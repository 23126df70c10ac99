/* pyascend: the types that all the other headers share. */
#ifndef PYASCEND_ACL_BASE_H
#define PYASCEND_ACL_BASE_H

/* Programs written for CANN count on getting these from here. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef __cplusplus
#include <cstdlib>
#endif

#include "acl/acl_constants.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int aclError;
typedef void *aclrtStream;
typedef void *aclrtContext;
typedef void *aclrtEvent;
typedef uint16_t aclFloat16; /* the bits of an IEEE half-precision number */

/* In bytes; 0 for ACL_STRING, ACL_DT_UNDEFINED and the types of less than a byte. */
size_t aclDataTypeSize(aclDataType dataType);

/* Exact, but the top exponent is an ordinary one: the bits of infinity give 65536. */
float aclFloat16ToFloat(aclFloat16 value);

/* Rounds to nearest even, and saturates: overflow, infinity and NaN give 65504 with their sign. */
aclFloat16 aclFloatToFloat16(float value);

/* The platform whose rules apply, such as "Ascend910B"; NULL if the environment's is unknown. */
const char *aclrtGetSocName(void);

#ifdef __cplusplus
}
#endif

#endif
