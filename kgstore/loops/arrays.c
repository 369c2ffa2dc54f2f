/* The inner loops of reading tables of numbers. arrays.py says what each does, and has the same in Python. */

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <math.h>
#include <stdint.h>

#if defined(__x86_64__) && defined(__GLIBC__)
#define WIDE __attribute__((target_clones("avx2", "default")))
#else
#define WIDE
#endif

static PyObject *finish(int fits, Py_buffer **buffers) {
    while (*buffers) PyBuffer_Release(*buffers++);
    return fits ? Py_NewRef(Py_None) : PyErr_Format(PyExc_ValueError, "The arrays do not fit each other.");
}
#define FINISH(fits, ...) finish(fits, (Py_buffer *[]){__VA_ARGS__, NULL})

/* ---- weighted_sums ---- */

/* Four rows at a time, so that the processor fetches them together. */
#define SUM_ROWS(name, type)                                                                              \
    WIDE static void name(float *sum, const type *table, Py_ssize_t width, const int64_t *rows,           \
                          const float *weights, int64_t count) {                                          \
        for (; count >= 4; count -= 4, rows += 4, weights += 4) {                                         \
            const type *a = table + rows[0] * width, *b = table + rows[1] * width;                        \
            const type *c = table + rows[2] * width, *d = table + rows[3] * width;                        \
            float w = weights[0], x = weights[1], y = weights[2], z = weights[3];                         \
            for (Py_ssize_t at = 0; at < width; at++) sum[at] += w * a[at] + x * b[at] + y * c[at] + z * d[at]; \
        }                                                                                                 \
        for (; count; count--, rows++, weights++) {                                                       \
            const type *a = table + rows[0] * width;                                                      \
            float w = weights[0];                                                                         \
            for (Py_ssize_t at = 0; at < width; at++) sum[at] += w * a[at];                               \
        }                                                                                                 \
    }
SUM_ROWS(sum_bytes, int8_t)
SUM_ROWS(sum_floats, float)

static PyObject *weighted_sums(PyObject *module, PyObject *arguments) {
    Py_buffer sums, starts, rows, weights, table;
    Py_ssize_t width;
    int is_bytes;
    if (!PyArg_ParseTuple(arguments, "w*y*y*y*y*np", &sums, &starts, &rows, &weights, &table, &width, &is_bytes))
        return NULL;
    const int64_t *start = starts.buf, *row = rows.buf;
    Py_ssize_t texts = starts.len / 8 - 1, cells = rows.len / 8, bytes = width * (is_bytes ? 1 : 4);
    int fits = texts >= 0 && width > 0 && sums.len == texts * width * 4 && weights.len == cells * 4;
    for (Py_ssize_t cell = 0, most = fits ? table.len / bytes : 0; fits && cell < cells; cell++)
        fits = 0 <= row[cell] && row[cell] < most;
    for (Py_ssize_t text = 0; fits && text < texts; text++) {
        int64_t first = start[text], count = start[text + 1] - first;
        float *sum = (float *)sums.buf + text * width, *weight = weights.buf;
        if (!(fits = first >= 0 && count >= 0 && first + count <= cells)) break;
        if (is_bytes) sum_bytes(sum, table.buf, width, row + first, weight + first, count);
        else sum_floats(sum, table.buf, width, row + first, weight + first, count);
    }
    return FINISH(fits, &sums, &starts, &rows, &weights, &table);
}

/* ---- row_products ---- */

WIDE static void multiply(float *products, Py_ssize_t rows, const int8_t *row, const float *vector, Py_ssize_t width) {
    for (; rows; rows--, row += width) {
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (Py_ssize_t at = 0; at < width; at++) sum += row[at] * vector[at];
        *products++ = sum;
    }
}

static PyObject *row_products(PyObject *module, PyObject *arguments) {
    Py_buffer products, table, vector;
    if (!PyArg_ParseTuple(arguments, "w*y*y*", &products, &table, &vector)) return NULL;
    int fits = table.len == (products.len / 4) * (vector.len / 4);
    Py_BEGIN_ALLOW_THREADS
    if (fits) multiply(products.buf, products.len / 4, table.buf, vector.buf, vector.len / 4);
    Py_END_ALLOW_THREADS
    return FINISH(fits, &products, &table, &vector);
}

/* ---- unit_rows ---- */

WIDE static void unpack(float *restrict vector, const int8_t *restrict row, Py_ssize_t width) {
    int32_t squares = 0;
    for (Py_ssize_t at = 0; at < width; at++) {
        int32_t high = row[at] >> 4, low = ((row[at] & 15) ^ 8) - 8;
        vector[2 * at] = high, vector[2 * at + 1] = low;
        squares += high * high + low * low;
    }
    float scale = 1 / sqrtf(squares ? squares : 1);
    for (Py_ssize_t at = 0; at < 2 * width; at++) vector[at] *= scale;
}

static PyObject *unit_rows(PyObject *module, PyObject *arguments) {
    Py_buffer vectors, table, rows;
    Py_ssize_t width;
    if (!PyArg_ParseTuple(arguments, "w*y*ny*", &vectors, &table, &width, &rows)) return NULL;
    const int32_t *row = rows.buf;
    Py_ssize_t count = rows.len / 4;
    int fits = width > 0 && vectors.len == count * width * 8;
    for (Py_ssize_t at = 0; fits && at < count; at++)
        if ((fits = 0 <= row[at] && (row[at] + 1) * width <= table.len))
            unpack((float *)vectors.buf + 2 * at * width, (int8_t *)table.buf + row[at] * width, width);
    return FINISH(fits, &vectors, &table, &rows);
}

/* ---- cuckoo_bytes ---- */

static PyObject *cuckoo_bytes(PyObject *module, PyObject *arguments) {
    Py_buffer values, table, keys, shifts;
    if (!PyArg_ParseTuple(arguments, "w*y*y*y*", &values, &table, &keys, &shifts)) return NULL;
    const uint32_t *slots = table.buf;
    const uint64_t *shift = shifts.buf, size = table.len / 4;
    int fits = size && keys.len == 8 * values.len && shifts.len == 24;
    /* No branch waits for a slot, so the processor fetches those of many keys together. */
    for (Py_ssize_t at = 0; fits && at < values.len; at++) {
        uint64_t key = ((uint64_t *)keys.buf)[at];
        uint32_t least = UINT32_MAX;
        for (int way = 0; way < 3; way++) {
            uint32_t found = slots[(key >> (shift[way] & 63)) % size] ^ (uint32_t)key;
            least = found < least ? found : least;
        }
        ((uint8_t *)values.buf)[at] = least * (least < 256);
    }
    return FINISH(fits, &values, &table, &keys, &shifts);
}

static PyMethodDef methods[] = {
    {"weighted_sums", weighted_sums, METH_VARARGS},
    {"row_products", row_products, METH_VARARGS},
    {"unit_rows", unit_rows, METH_VARARGS},
    {"cuckoo_bytes", cuckoo_bytes, METH_VARARGS},
    {NULL},
};
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_arrays", NULL, -1, methods};

PyMODINIT_FUNC PyInit__arrays(void) { return PyModule_Create(&definition); }
