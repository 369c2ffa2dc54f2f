/* The inner loops of reading texts. Each has a twin in Python, which says what it does: in loops.py, unless its
   heading names another file. */

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#define LONGEST_CHUNK 256

/* ---- number_words ---- */

typedef struct {
    uint64_t hash;
    const char *bytes; /* the word's UTF-8, which its string keeps alive; NULL in a free slot */
    int32_t size, id;
} Slot;

typedef struct {
    PyObject *words, *split, *chunks; /* a list; the tokeniser; the words of each chunk that it has split */
    Slot *slots;
    size_t mask;
    uint64_t seed;
    int32_t *ids;
    size_t count, room;
} Numbering;

static Slot *slot_of(Slot *slots, size_t mask, uint64_t hash, const char *bytes, Py_ssize_t size) {
    for (size_t place = hash & mask;; place = (place + 1) & mask) {
        Slot *slot = slots + place;
        if (!slot->bytes || (slot->hash == hash && slot->size == size && !memcmp(slot->bytes, bytes, size)))
            return slot;
    }
}

static int widen(Numbering *n) {
    size_t mask = 4 * n->mask + 3;
    Slot *slots = PyMem_Calloc(mask + 1, sizeof(Slot));
    if (!slots) return PyErr_NoMemory(), -1;
    for (Slot *old = n->slots; old && old <= n->slots + n->mask; old++)
        if (old->bytes) *slot_of(slots, mask, old->hash, old->bytes, old->size) = *old;
    PyMem_Free(n->slots);
    n->slots = slots, n->mask = mask;
    return 0;
}

static int add_word(Numbering *n, const char *bytes, Py_ssize_t size) {
    uint64_t hash = n->seed;
    for (Py_ssize_t at = 0; at < size; at++) hash = (hash ^ (uint8_t)bytes[at]) * 0x9E3779B97F4A7C15u;
    hash ^= hash >> 32;
    Py_ssize_t known = PyList_GET_SIZE(n->words);
    if (2 * (size_t)known >= n->mask && widen(n)) return -1;
    Slot *slot = slot_of(n->slots, n->mask, hash, bytes, size);
    if (!slot->bytes) {
        PyObject *word = PyUnicode_FromStringAndSize(bytes, size);
        const char *kept = word ? PyUnicode_AsUTF8(word) : NULL;
        int failed = !kept || PyList_Append(n->words, word);
        Py_XDECREF(word);
        if (failed) return -1;
        *slot = (Slot){hash, kept, (int32_t)size, (int32_t)known};
    }
    if (n->count == n->room) {
        int32_t *ids = PyMem_Realloc(n->ids, (n->room = 2 * n->room + 64) * sizeof(int32_t));
        if (!ids) return PyErr_NoMemory(), -1;
        n->ids = ids;
    }
    n->ids[n->count++] = slot->id;
    return 0;
}

static int add_by_tokeniser(Numbering *n, PyObject *text, Py_ssize_t start, Py_ssize_t end) {
    PyObject *chunk = PyUnicode_Substring(text, start, end);
    if (!chunk) return -1;
    PyObject *words = Py_XNewRef(PyDict_GetItem(n->chunks, chunk));
    if (!words && (words = PyObject_CallOneArg(n->split, chunk)) && PyDict_SetItem(n->chunks, chunk, words))
        Py_CLEAR(words);
    Py_DECREF(chunk);
    Py_ssize_t count = words ? PyList_Size(words) : -1, size;
    int failed = count < 0;
    for (Py_ssize_t at = 0; at < count && !failed; at++) {
        const char *bytes = PyUnicode_AsUTF8AndSize(PyList_GET_ITEM(words, at), &size);
        failed = !bytes || add_word(n, bytes, size);
    }
    Py_XDECREF(words);
    return -failed;
}

/* In an ASCII chunk where no mark can be part of a word, the words are the runs of letters and digits. */
static int is_simple(const char *chunk, Py_ssize_t size) {
    for (Py_ssize_t at = 0; at < size; at++) {
        char mark = chunk[at], before = at ? chunk[at - 1] : '(';
        if (Py_ISALNUM(mark)) continue;
        int follows = Py_ISALNUM(before) || before == '_', leads = at + 1 < size && Py_ISALNUM(chunk[at + 1]);
        if (follows && (mark == '+' || mark == '#' || (leads && (mark == '&' || mark == '\'')))) return 0;
        if (leads && (mark == '.' || mark == ',') && (Py_ISDIGIT(before) || before == '(' || before == '"')) return 0;
    }
    return 1;
}

static inline int add_text(Numbering *n, PyObject *text, int kind) {
    const void *data = PyUnicode_DATA(text);
    Py_ssize_t length = PyUnicode_GET_LENGTH(text);
    char chunk[LONGEST_CHUNK];
    for (Py_ssize_t start = 0, end; start < length; start = end + 1) {
        int is_ascii = 1, is_word = 1;
        for (end = start; end < length; end++) {
            Py_UCS4 letter = PyUnicode_READ(kind, data, end);
            if (Py_UNICODE_ISSPACE(letter)) break;
            is_ascii &= letter < 128;
            is_word &= Py_ISALNUM(letter) != 0;
            chunk[(end - start) & (LONGEST_CHUNK - 1)] = Py_TOLOWER(letter);
        }
        Py_ssize_t size = end - start;
        if (!is_ascii || size > LONGEST_CHUNK || !(is_word || is_simple(chunk, size))) {
            if (add_by_tokeniser(n, text, start, end)) return -1;
            continue;
        }
        for (Py_ssize_t first = 0, last; first < size; first = last + 1) {
            for (last = is_word ? size : first; last < size && Py_ISALNUM(chunk[last]);) last++;
            if (last > first && add_word(n, chunk + first, last - first)) return -1;
        }
    }
    return 0;
}

static PyObject *number_words(PyObject *module, PyObject *arguments) {
    PyObject *texts, *starts, *result = NULL;
    Numbering n = {.mask = 15};
    if (!PyArg_ParseTuple(arguments, "O!OK", &PyTuple_Type, &texts, &n.split, &n.seed)) return NULL;
    Py_ssize_t count = PyTuple_GET_SIZE(texts);
    n.words = PyList_New(0), n.chunks = PyDict_New();
    starts = PyByteArray_FromStringAndSize(NULL, (count + 1) * sizeof(int64_t));
    if (!n.words || !n.chunks || !starts || widen(&n)) goto done;
    for (Py_ssize_t row = 0;; row++) {
        ((int64_t *)PyByteArray_AS_STRING(starts))[row] = n.count;
        if (row == count) break;
        PyObject *text = PyTuple_GET_ITEM(texts, row);
        if (PyUnicode_GetLength(text) < 0) goto done;
        int kind = PyUnicode_KIND(text); /* a constant lets the usual kind have a loop of its own */
        if (kind == PyUnicode_1BYTE_KIND ? add_text(&n, text, PyUnicode_1BYTE_KIND) : add_text(&n, text, kind)) goto done;
    }
    result = Py_BuildValue(
        "ONO", n.words, PyByteArray_FromStringAndSize((char *)n.ids, n.count * sizeof(int32_t)), starts);
done:
    Py_XDECREF(n.words);
    Py_XDECREF(n.chunks);
    Py_XDECREF(starts);
    PyMem_Free(n.slots);
    PyMem_Free(n.ids);
    return result;
}

/* ---- lines_with ---- */

static int holds_at(PyObject *line, Py_ssize_t start, const char *piece, Py_ssize_t size) {
    if (start < 0 || start + size > PyUnicode_GET_LENGTH(line)) return 0;
    for (Py_ssize_t at = 0; at < size; at++) {
        Py_UCS4 letter = PyUnicode_READ_CHAR(line, start + at);
        if (letter > 127 || Py_TOLOWER(letter) != piece[at]) return 0;
    }
    return 1;
}

static int holds_any(PyObject *line, const char *pieces, int at_end) {
    Py_ssize_t length = PyUnicode_GET_LENGTH(line);
    for (const char *end; (end = strchr(pieces, '\n')); pieces = end + 1)
        if (holds_at(line, at_end ? length - (end - pieces) : 0, pieces, end - pieces)) return 1;
    return 0;
}

static PyObject *lines_with(PyObject *module, PyObject *arguments) {
    PyObject *lines, *found;
    const char *openings, *endings;
    if (!PyArg_ParseTuple(arguments, "O!ss", &PyList_Type, &lines, &openings, &endings) || !(found = PyList_New(0)))
        return NULL;
    /* Most lines are ruled out by their first two letters and their last. */
    uint32_t seconds[128] = {0};
    char is_last[128] = {0};
    for (const char *piece = endings, *end; (end = strchr(piece, '\n')); piece = end + 1)
        if (end > piece) is_last[end[-1] & 127] = 1;
    for (const char *piece = openings, *end; (end = strchr(piece, '\n')); piece = end + 1)
        seconds[piece[0] & 127] |= end - piece < 2 ? ~0u : 1u << (piece[1] & 31);
    for (Py_ssize_t index = 0; index < PyList_GET_SIZE(lines); index++) {
        PyObject *line = PyList_GET_ITEM(lines, index);
        Py_ssize_t length = PyUnicode_GetLength(line);
        if (length < 0) goto failed;
        if (!length) continue;
        uint32_t second = length > 1 ? 1u << (PyUnicode_READ_CHAR(line, 1) & 31) : ~0u;
        int may_open = (seconds[Py_TOLOWER(PyUnicode_READ_CHAR(line, 0) & 127)] & second) != 0;
        int may_end = is_last[Py_TOLOWER(PyUnicode_READ_CHAR(line, length - 1) & 127)];
        if ((may_open && holds_any(line, openings, 0)) || (may_end && holds_any(line, endings, 1))) {
            PyObject *number = PyLong_FromSsize_t(index);
            int is_added = number && !PyList_Append(found, number);
            Py_XDECREF(number);
            if (!is_added) goto failed;
        }
    }
    return found;
failed:
    Py_DECREF(found);
    return NULL;
}

/* ---- phrases_in ---- */

#define FIRST_BITS 0x1249249249249249u /* each phrase has three bits, one for each of its first letters */

static PyObject *phrases_in(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    if (count != 3 || !PyUnicode_Check(arguments[0]) || !PyTuple_Check(arguments[1]) || PyBytes_Size(arguments[2]) != 2048)
        return PyErr_Format(PyExc_TypeError, "Give a text, a tuple of phrases, and the bits of 256 letters.");
    PyObject *text = arguments[0], *found = PySet_New(NULL);
    const uint64_t *bits = (const uint64_t *)PyBytes_AS_STRING(arguments[2]);
    Py_ssize_t length = PyUnicode_GetLength(text);
    const void *data = PyUnicode_DATA(text);
    int kind = PyUnicode_KIND(text);
    uint64_t matched = 0;
    for (Py_ssize_t at = 0; found && at < length; at++) {
        matched = (matched << 1 | FIRST_BITS) & bits[(uint8_t)PyUnicode_READ(kind, data, at)];
        for (uint64_t begun = matched >> 2 & FIRST_BITS, number = 0; begun && found; begun >>= 3, number++) {
            if (!(begun & 1)) continue;
            PyObject *phrase = PyTuple_GetItem(arguments[1], number);
            Py_ssize_t is_there = phrase ? PyUnicode_Tailmatch(text, phrase, at - 2, length, -1) : -1;
            if (is_there < 0 || (is_there && PySet_Add(found, phrase))) Py_CLEAR(found);
        }
    }
    return found;
}

/* ---- What the loops over arrays share ---- */

#define COUNT(buffer, type) ((buffer).len / (Py_ssize_t)sizeof(type))
#ifdef __GNUC__
#define PREFETCH __builtin_prefetch
#else
#define PREFETCH (void)
#endif

static int is_sound(int holds) {
    if (!holds) PyErr_SetString(PyExc_ValueError, "The arrays do not agree.");
    return holds;
}

static void *allocate(Py_ssize_t count, size_t size) {
    void *memory = PyMem_Calloc(count + 1, size);
    return memory ? memory : PyErr_NoMemory();
}

/* Ends a call, with None unless there was an error. */
static PyObject *release(Py_buffer *buffers, int count) {
    while (count--) PyBuffer_Release(buffers + count);
    return PyErr_Occurred() ? NULL : Py_None;
}

/* ---- add_cells: `PairTable.add` in model/associations.py ---- */

/* A division would take longer than all the rest. */
static inline int64_t modulo(int64_t number, int64_t size, double inverse) {
    int64_t rest = number - (int64_t)(number * inverse) * size;
    while (rest < 0) rest += size;
    while (rest >= size) rest -= size;
    return rest;
}

#define AHEAD 32 /* cells whose slots are being fetched from memory while an earlier one is read */

typedef struct {
    const uint32_t *slots[3];
    uint32_t key;
    float weight, *sum;
} Cell;

static inline void read_cell(const Cell *cell) {
    if (!cell->sum) return;
    uint32_t least = UINT32_MAX;
    for (int way = 0; way < 3; way++) least = Py_MIN(least, *cell->slots[way] ^ cell->key);
    if (least < 256) *cell->sum += cell->weight * least;
}

static PyObject *add_cells(PyObject *module, PyObject *arguments) {
    Py_buffer b[5];
    PyObject *runs;
    float step;
    if (!PyArg_ParseTuple(arguments, "w*y*y*O!y*y*f", b, b + 1, b + 2, &PyList_Type, &runs, b + 3, b + 4, &step)) return NULL;
    float *sums = b[0].buf, *weights = b[2].buf, factor;
    const int64_t *rows = b[1].buf, *shifts = b[4].buf;
    const uint32_t *table = b[3].buf;
    Py_ssize_t parts = COUNT(b[2], float), count = parts ? COUNT(b[1], int64_t) / parts : 0, size = COUNT(b[3], uint32_t);
    Py_ssize_t width = count ? COUNT(b[0], float) / count : 0, low, high, place;
    Cell waiting[AHEAD] = {0};
    size_t done = 0;
    double inverse = 1.0 / Py_MAX(size, 1);
    for (Py_ssize_t run = 0; run < PyList_GET_SIZE(runs); run++) {
        long long column;
        if (!PyArg_ParseTuple(PyList_GET_ITEM(runs, run), "nnLnf", &low, &high, &column, &place, &factor)
            || !is_sound(size && COUNT(b[4], int64_t) == 3 && low >= 0 && high <= count && place >= 0 && place < width))
            break;
        for (Py_ssize_t row = low; column && row < high; row++)
            for (Py_ssize_t part = 0; part < parts; part++) {
                if (!rows[row * parts + part]) continue;
                int64_t key = rows[row * parts + part] ^ column;
                Cell *cell = waiting + done++ % AHEAD;
                read_cell(cell);
                cell->key = (uint32_t)key, cell->weight = factor * weights[part] * step, cell->sum = sums + row * width + place;
                for (int way = 0; way < 3; way++) {
                    cell->slots[way] = table + modulo(key >> shifts[way], size, inverse);
                    PREFETCH(cell->slots[way]);
                }
            }
    }
    for (int left = 0; left < AHEAD; left++) read_cell(waiting + done++ % AHEAD);
    return Py_XNewRef(release(b, 5));
}

/* ---- add_cosines: `_add_cosines` in query/understand/scorer.py ---- */

typedef struct {
    const uint8_t *codes;
    float scale;
} Row;

/* Rows of a `VectorTable` of nibbles, from its codes, places and scales. They are all asked for before any is read. */
static Row *rows_of(const Py_buffer *table, Py_ssize_t size, const Py_buffer *numbers) {
    Row *rows = allocate(COUNT(*numbers, int64_t), sizeof *rows);
    for (Py_ssize_t at = 0; rows && at < COUNT(*numbers, int64_t); at++) {
        int64_t row = ((int64_t *)numbers->buf)[at];
        int is_row = row >= 0 && row < COUNT(table[1], int32_t) && row < COUNT(table[2], float);
        Py_ssize_t place = is_row ? ((int32_t *)table[1].buf)[row] : -1;
        if (!is_sound(place >= 0 && (place + 1) * size <= table[0].len)) return PyMem_Free(rows), NULL;
        rows[at] = (Row){(uint8_t *)table[0].buf + place * size, ((float *)table[2].buf)[row]};
        for (Py_ssize_t byte = 0; byte < size; byte += 64) PREFETCH(rows[at].codes + byte);
    }
    return rows;
}

/* The high halves, and then the low ones. */
static void unpack(const uint8_t *codes, Py_ssize_t size, int16_t *steps) {
    for (Py_ssize_t at = 0; at < size; at++) steps[at] = (codes[at] >> 4 ^ 8) - 8, steps[size + at] = ((codes[at] & 15) ^ 8) - 8;
}

#define TOGETHER 4 /* columns that share one reading of a row */

static PyObject *add_cosines(PyObject *module, PyObject *arguments) {
    Py_buffer b[7];
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "w*y*y*y*y*y*y*n", b, b + 1, b + 2, b + 3, b + 4, b + 5, b + 6, &size)) return NULL;
    float *sums = b[0].buf, *weights = b[2].buf;
    Py_ssize_t count = COUNT(b[1], int64_t) / 2, width = COUNT(b[3], int64_t), padded = (2 * size + 15) / 16 * 16;
    Row *rows = NULL, *columns = NULL;
    int16_t *steps = NULL;
    const int64_t *numbers = b[1].buf;
    if (is_sound(size > 0 && COUNT(b[2], float) == 2 && COUNT(b[0], float) == count * width)
        && (columns = rows_of(b + 4, size, b + 3)) && (rows = rows_of(b + 4, size, b + 1))
        && (steps = allocate((width + TOGETHER) * padded, sizeof *steps))) {
        int16_t *own = steps + width * padded;
        for (Py_ssize_t column = 0; column < width; column++) unpack(columns[column].codes, size, steps + column * padded);
        for (Py_ssize_t index = 0; index < 2 * count; index++) {
            int is_twice = numbers[index] == numbers[index ^ 1];
            if (!numbers[index] || (is_twice && index % 2)) continue; /* row 0 is zeros */
            unpack(rows[index].codes, size, own);
            float scale = rows[index].scale * (weights[index % 2] + is_twice * weights[1]);
            for (Py_ssize_t first = 0; first < width; first += TOGETHER) {
                int32_t products[TOGETHER] = {0};
                const int16_t *others = steps + first * padded;
                for (Py_ssize_t at = 0; at < padded; at++)
                    for (int other = 0; other < TOGETHER; other++) products[other] += own[at] * others[other * padded + at];
                for (Py_ssize_t column = first; column < Py_MIN(first + TOGETHER, width); column++)
                    sums[index / 2 * width + column] += scale * columns[column].scale * products[column - first];
            }
        }
    }
    PyMem_Free(rows);
    PyMem_Free(columns);
    PyMem_Free(steps);
    return Py_XNewRef(release(b, 7));
}

/* ---- fill_pairs: `_pairs` in query/understand/scorer.py ---- */

typedef struct {
    Py_ssize_t start, end, low, high;
} Extent;

/* From a list of tuples. Their candidates must follow one another, and be among `size`. */
static Extent *extents_of(PyObject *list, Py_ssize_t size) {
    Extent *extents = allocate(PyList_GET_SIZE(list), sizeof(Extent));
    for (Py_ssize_t at = 0; extents && at < PyList_GET_SIZE(list); at++) {
        Extent *e = extents + at;
        if (PyArg_ParseTuple(PyList_GET_ITEM(list, at), "nnnn", &e->start, &e->end, &e->low, &e->high)
            && is_sound(e->start < e->end && e->low == (at ? e[-1].high : 0) && e->low < e->high && e->high <= size))
            continue;
        PyMem_Free(extents);
        return NULL;
    }
    return extents;
}

static PyObject *fill_pairs(PyObject *module, PyObject *arguments) {
    Py_buffer b[5];
    PyObject *list;
    float title, coherence, share, fading;
    if (!PyArg_ParseTuple(arguments, "w*y*y*y*y*O!ffff", b, b + 1, b + 2, b + 3, b + 4, &PyList_Type, &list, &title,
                          &coherence, &share, &fading))
        return NULL;
    float *pair = b[0].buf, *evidence = b[1].buf, (*traits)[2] = b[2].buf; /* the probability, and whether a noun */
    int64_t(*cues)[2] = b[3].buf, *columns = b[4].buf;
    Py_ssize_t size = COUNT(b[2], *traits), width = COUNT(b[4], int64_t), count = PyList_GET_SIZE(list);
    Extent *extents = NULL;
    if (is_sound(COUNT(b[0], float) == size * size && COUNT(b[1], float) == size * width && COUNT(b[3], *cues) == size && count <= width))
        extents = extents_of(list, size);
    for (Extent *own = extents; extents && own < extents + count; own++)
        for (Py_ssize_t span = 0; span < count; span++) {
            const Extent *other = extents + span;
            if (own->start < other->end && other->start < own->end) continue;
            int64_t column = columns[span] ? columns[span] : -1;
            float expected = 0, attention = share / (1 + fading * Py_ABS(own->start - other->start));
#define EVIDENCE(at) (evidence[at * width + span] + title * (cues[at][0] == column || cues[at][1] == column))
            for (Py_ssize_t at = own->low; at < own->high; at++) expected += EVIDENCE(at) * traits[at][0];
            for (Py_ssize_t at = own->low; at < own->high; at++) {
                float score = (EVIDENCE(at) + expected * (coherence - traits[at][1])) * attention;
                for (Py_ssize_t to = other->low; to < other->high; to++) pair[at * size + to] = score;
            }
        }
    PyMem_Free(extents);
    return Py_XNewRef(release(b, 5));
}

/* ---- beam_search: `_search` in query/understand/beam.py ---- */

typedef struct {
    float score;
    Py_ssize_t parent, span, candidate, end; /* the first step stands before the first word, and has no parent */
} Step;

/* Keeps the `width` best of some steps, in their order. Of equals, the first stay. */
static Py_ssize_t keep_best(Step *steps, Py_ssize_t count, Py_ssize_t width, float *heap) {
    if (count <= width) return count;
    for (Py_ssize_t at = 0; at < width; at++) heap[at] = -INFINITY;
    for (Py_ssize_t index = 0; index < count; index++) {
        float score = steps[index].score;
        if (!(score > heap[0])) continue;
        Py_ssize_t at = 0;
        for (Py_ssize_t child; (child = 2 * at + 1) < width; at = child) {
            child += child + 1 < width && heap[child + 1] < heap[child];
            if (heap[child] >= score) break;
            heap[at] = heap[child];
        }
        heap[at] = score;
    }
    Py_ssize_t equals = 0, kept = 0;
    for (Py_ssize_t at = 0; at < width; at++) equals += heap[at] == heap[0];
    for (Py_ssize_t index = 0; index < count; index++)
        if (steps[index].score > heap[0] || (steps[index].score == heap[0] && equals-- > 0)) steps[kept++] = steps[index];
    return kept;
}

/* The score, spans and candidates of the reading that ends with a step. */
static PyObject *reading_of(const Step *steps, Py_ssize_t last) {
    PyObject *spans = PyList_New(0), *candidates = PyList_New(0);
    for (Py_ssize_t at = last; at && !PyErr_Occurred(); at = steps[at].parent) {
        PyObject *span = PyLong_FromSsize_t(steps[at].span), *candidate = PyLong_FromSsize_t(steps[at].candidate);
        if (span && candidate && !PyList_Insert(spans, 0, span)) PyList_Insert(candidates, 0, candidate);
        Py_XDECREF(span);
        Py_XDECREF(candidate);
    }
    PyObject *reading = PyErr_Occurred() ? NULL : Py_BuildValue("fOO", steps[last].score, spans, candidates);
    Py_XDECREF(spans);
    Py_XDECREF(candidates);
    return reading;
}

static PyObject *beam_search(PyObject *module, PyObject *arguments) {
    Py_buffer b[2];
    PyObject *list, *found = NULL;
    Py_ssize_t length, width, top;
    if (!PyArg_ParseTuple(arguments, "O!ny*y*nn", &PyList_Type, &list, &length, b, b + 1, &width, &top)) return NULL;
    float *unary = b[0].buf, *pair = b[1].buf, *heap = NULL;
    Py_ssize_t size = COUNT(b[0], float), spans = PyList_GET_SIZE(list), count = 1, room = 1, *chosen = NULL;
    Extent *extents = NULL;
    Step *steps = NULL;
    if (!is_sound(width > 0 && top > 0 && COUNT(b[1], float) == size * size) || !(extents = extents_of(list, size))
        || !(chosen = allocate(spans, sizeof *chosen)) || !(heap = allocate(Py_MAX(width, top), sizeof *heap))
        || !(steps = allocate(room, sizeof *steps)))
        goto done;
    for (Py_ssize_t span = 0; span < spans; span++) {
        Extent e = extents[span];
        Py_ssize_t added = count;
        for (Py_ssize_t parent = 0; parent < count; parent++) {
            if (steps[parent].end != e.start) continue;
            if (added + size > room) {
                Step *more = PyMem_Realloc(steps, (room = 2 * (added + size)) * sizeof *steps);
                if (!more && !PyErr_NoMemory()) goto done;
                steps = more;
            }
            Py_ssize_t depth = 0;
            for (Py_ssize_t at = parent; at; at = steps[at].parent) chosen[depth++] = steps[at].candidate;
            for (Py_ssize_t candidate = e.low; candidate < e.high; candidate++) {
                float field = unary[candidate];
                for (Py_ssize_t at = depth; at--;) field += pair[chosen[at] * size + candidate];
                steps[added++] = (Step){steps[parent].score + field, parent, span, candidate, e.end};
            }
        }
        count += keep_best(steps + count, added - count, e.end == length ? top : width, heap);
    }
    found = PyList_New(0);
    for (Py_ssize_t at = 1; found && at < count; at++) {
        if (steps[at].end != length) continue;
        PyObject *reading = reading_of(steps, at);
        if (!reading || PyList_Append(found, reading)) Py_CLEAR(found);
        Py_XDECREF(reading);
    }
done:
    PyMem_Free(extents);
    PyMem_Free(chosen);
    PyMem_Free(heap);
    PyMem_Free(steps);
    release(b, 2);
    return found;
}

static PyMethodDef methods[] = {
    {"number_words", number_words, METH_VARARGS},
    {"lines_with", lines_with, METH_VARARGS},
    {"phrases_in", (PyCFunction)phrases_in, METH_FASTCALL},
    {"add_cells", add_cells, METH_VARARGS},
    {"add_cosines", add_cosines, METH_VARARGS},
    {"fill_pairs", fill_pairs, METH_VARARGS},
    {"beam_search", beam_search, METH_VARARGS},
    {NULL},
};
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_loops", NULL, -1, methods};

PyMODINIT_FUNC PyInit__loops(void) { return PyModule_Create(&definition); }
