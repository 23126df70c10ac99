/* pyascend: tensors, scalars and executors, which -lnnopbase links. */
#ifndef PYASCEND_ACL_META_H
#define PYASCEND_ACL_META_H

#include "acl/acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t aclnnStatus;
typedef struct aclTensor aclTensor;
typedef struct aclScalar aclScalar;
typedef struct aclIntArray aclIntArray;
typedef struct aclOpExecutor aclOpExecutor;

#if defined(__cplusplus) && !defined(OK)
const aclnnStatus OK = 0;
#endif

/* Describes a view of `data`, and copies the arrays. The first phase that gets it judges it.
 * Strides and offset count elements, and NULL strides are row-major. With NULL data, a first phase
 * works and an address can be set later. Returns NULL for NULL dims with a rank above 0. */
aclTensor *aclCreateTensor(const int64_t *viewDims, uint64_t viewRank, aclDataType dataType,
                           const int64_t *strides, int64_t offset, aclFormat format,
                           const int64_t *storageDims, uint64_t storageRank, void *data);

/* Copies the bytes at `value`, which must be of dataType: nothing is cast. NULL gives NULL. */
aclScalar *aclCreateScalar(void *value, aclDataType dataType);

/* Neither frees memory, and executors made from the argument still run. NULL succeeds. */
aclnnStatus aclDestroyTensor(const aclTensor *tensor);
aclnnStatus aclDestroyScalar(const aclScalar *scalar);

/* Copies the values, which name a reduction's axes. NULL, or a size of 0, gives an empty array.
 * Destroying NULL succeeds, and executors made from the array still run. */
aclIntArray *aclCreateIntArray(const int64_t *value, uint64_t size);
aclnnStatus aclDestroyIntArray(const aclIntArray *array);
aclnnStatus aclGetIntArraySize(const aclIntArray *array, uint64_t *size);

/* The `data` that aclCreateTensor got. */
aclnnStatus aclGetRawTensorAddr(const aclTensor *tensor, void **addr);

/* Each gives what aclCreateTensor got, with row-major strides in place of NULL. The second phase of
 * MaskedSelect, Nonzero or NonzeroV2 changes both shapes and the strides to those of its result.
 * The caller frees `*values` with delete[], also if `*count` is 0, or without C++ with free(). */
aclnnStatus aclGetViewShape(const aclTensor *tensor, int64_t **values, uint64_t *count);
aclnnStatus aclGetStorageShape(const aclTensor *tensor, int64_t **values, uint64_t *count);
aclnnStatus aclGetViewStrides(const aclTensor *tensor, int64_t **values, uint64_t *count);
aclnnStatus aclGetViewOffset(const aclTensor *tensor, int64_t *offset);
aclnnStatus aclGetFormat(const aclTensor *tensor, aclFormat *format);
aclnnStatus aclGetDataType(const aclTensor *tensor, aclDataType *dataType);

/* A second phase releases its executor, unless that was made repeatable. One that is repeatable,
 * or never runs, needs aclDestroyAclOpExecutor. */
aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor *executor);
aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor *executor);

/* Gives an input, counted from 0, or output 0 other data in this executor. `tensor` is the tensor
 * that the first phase got there. In place, input 0 and output 0 move together. */
aclnnStatus aclSetInputTensorAddr(aclOpExecutor *executor, size_t index, aclTensor *tensor,
                                  void *addr);
aclnnStatus aclSetOutputTensorAddr(aclOpExecutor *executor, size_t index, aclTensor *tensor,
                                   void *addr);

#ifdef __cplusplus
}
#endif

#endif
