/* A .npy file is a magic string, a version, a Python dictionary with the keys descr, fortran_order
 * and shape, and then the elements. */
#include "base/npy.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <inttypes.h>
#include <string.h>

#include "base/allocate.h"

static const char magic[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof magic - 1, HEADER_ALIGNMENT = 64 };
#define NATIVE_ORDER (G_BYTE_ORDER == G_LITTLE_ENDIAN ? '<' : '>')

typedef struct {
    const char *code;
    FshDType dtype;
    int bytes;
} ElementType;

/* Files are written with the first row that has the array's dtype. */
static const ElementType element_types[] = {
    {"b1", FSH_BOOL, 1}, {"i4", FSH_I32, 4}, {"i8", FSH_I64, 8}, {"f2", FSH_F16, 2},
    {"f4", FSH_F32, 4},  {"f8", FSH_F64, 8}, {"i1", FSH_I32, 1}, {"i2", FSH_I32, 2},
    {"u1", FSH_I32, 1},  {"u2", FSH_I32, 2}, {"u4", FSH_I64, 4}, {"u8", FSH_I64, 8},
    {"V2", FSH_I32, 2},
};

typedef struct {
    const char *next;
    const char *end;

    const ElementType *type;
    bool is_big_endian;
    bool is_fortran;
    int rank;
    int64_t shape[FSH_MAX_RANK];
} Header;

static bool take(Header *header, const char *token)
{
    while (header->next < header->end && g_ascii_isspace(*header->next))
        header->next++;
    size_t length = strlen(token);
    if ((size_t)(header->end - header->next) < length || memcmp(header->next, token, length) != 0)
        return false;
    header->next += length;
    return true;
}

static char *take_string(Header *header)
{
    if (!take(header, "'") && !take(header, "\""))
        return NULL;
    const char *start = header->next;
    const char *close = memchr(start, start[-1], (size_t)(header->end - start));
    if (!close)
        return NULL;
    header->next = close + 1;
    return g_strndup(start, (size_t)(close - start));
}

static bool damaged(GError **error)
{
    return fsh_fail(error, FSH_ERROR_FILE, "its header is damaged; save it again with numpy.save");
}

static bool read_type(Header *header, GError **error)
{
    if (take(header, "["))
        return fsh_fail(error, FSH_ERROR_FILE, "it holds records; save one field of them");
    g_autofree char *descr = take_string(header);
    if (!descr || !*descr)
        return damaged(error);
    const char *code = descr + (strchr("<>|=", *descr) != NULL);
    header->is_big_endian = *descr == '>' || (*descr != '<' && NATIVE_ORDER == '>');
    for (size_t i = 0; i < G_N_ELEMENTS(element_types); i++) {
        header->type = &element_types[i];
        if (strcmp(code, header->type->code) == 0)
            return true;
    }
    g_autofree char *shown = g_strescape(descr, NULL);
    return fsh_fail(error, FSH_ERROR_FILE,
                    "its dtype '%.20s' is not a bool, an integer or a float of up to 64 bits; "
                    "convert it with astype(numpy.float32)",
                    shown);
}

static bool read_shape(Header *header, GError **error)
{
    if (!take(header, "("))
        return damaged(error);
    for (header->rank = 0; !take(header, ")"); header->rank++) {
        if (header->rank == FSH_MAX_RANK)
            return fsh_fail(error, FSH_ERROR_FILE, "it has more than %d axes", FSH_MAX_RANK);
        const char *first = header->next;
        int64_t size = 0;
        for (; header->next < header->end && g_ascii_isdigit(*header->next); header->next++)
            if (__builtin_mul_overflow(size, 10, &size) ||
                __builtin_add_overflow(size, *header->next - '0', &size))
                return damaged(error);
        if (header->next == first)
            return damaged(error);
        header->shape[header->rank] = size;
        take(header, "L"); /* Python 2's long integers */
        take(header, ",");
    }
    return true;
}

static bool read_order(Header *header, GError **error)
{
    header->is_fortran = take(header, "True");
    return header->is_fortran || take(header, "False") || damaged(error);
}

static bool read_dictionary(Header *header, GError **error)
{
    static const struct {
        const char *name;
        bool (*read)(Header *header, GError **error);
    } keys[] = {{"descr", read_type}, {"fortran_order", read_order}, {"shape", read_shape}};

    if (!take(header, "{"))
        return damaged(error);
    unsigned seen = 0;
    while (!take(header, "}")) {
        g_autofree char *name = take_string(header);
        size_t key = 0;
        while (key < G_N_ELEMENTS(keys) && g_strcmp0(name, keys[key].name) != 0)
            key++;
        if (key == G_N_ELEMENTS(keys) || !take(header, ":"))
            return damaged(error);
        if (!keys[key].read(header, error))
            return false;
        seen |= 1U << key;
        take(header, ",");
    }
    return (header->type && seen + 1 == 1U << G_N_ELEMENTS(keys)) || damaged(error);
}

static uint64_t read_bits(const uint8_t *bytes, int count, bool is_big_endian)
{
    uint64_t bits = 0;
    for (int i = 0; i < count; i++)
        bits = bits << 8 | bytes[is_big_endian ? i : count - 1 - i];
    return bits;
}

static bool read_header(const uint8_t *bytes, size_t size, Header *header, GError **error)
{
    if (size >= 2 && memcmp(bytes, "PK", 2) == 0)
        return fsh_fail(error, FSH_ERROR_FILE,
                        "it is a zip archive, such as .npz; save one array with numpy.save");
    if (size < MAGIC_BYTES + 2 || memcmp(bytes, magic, MAGIC_BYTES) != 0)
        return fsh_fail(error, FSH_ERROR_FILE, "it is not a .npy file; write it with numpy.save");
    int version = bytes[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return fsh_fail(error, FSH_ERROR_FILE, "it has format version %d; fsh reads 1 to 3",
                        version);
    int length_bytes = version == 1 ? 2 : 4;
    size_t start = MAGIC_BYTES + 2 + (size_t)length_bytes;
    uint64_t length = size < start ? 0 : read_bits(bytes + MAGIC_BYTES + 2, length_bytes, false);
    if (size < start + length)
        return fsh_fail(error, FSH_ERROR_FILE, "it is cut short inside its header");
    header->next = (const char *)bytes + start;
    header->end = header->next + length;
    return read_dictionary(header, error);
}

/* False for a uint64 that no i64 holds. */
static bool copy_element(const Header *header, const uint8_t *from, FshArray *array, int64_t at)
{
    int width = header->type->bytes;
    uint64_t bits = read_bits(from, width, header->is_big_endian);
    if (!fsh_dtype_is_real(array->dtype)) {
        bool is_signed = header->type->code[0] == 'i';
        uint64_t sign = is_signed ? 1ULL << (8 * width - 1) : 0;
        fsh_array_set(array, at, (FshValue){FSH_I64, .integer = (int64_t)((bits ^ sign) - sign)});
        return is_signed || bits <= INT64_MAX;
    }
    if (width == 2)
        ((uint16_t *)array->data)[at] = (uint16_t)bits;
    else if (width == 4)
        ((uint32_t *)array->data)[at] = (uint32_t)bits;
    else
        ((uint64_t *)array->data)[at] = bits;
    return true;
}

static bool copy_elements(const Header *header, FshArray *array, GError **error)
{
    int64_t strides[FSH_MAX_RANK] = {0};
    for (int64_t i = 0, stride = header->type->bytes; i < array->rank; i++) {
        int64_t axis = header->is_fortran ? i : array->rank - 1 - i;
        strides[axis] = stride;
        stride *= array->shape[axis];
    }
    int64_t at[FSH_MAX_RANK] = {0};
    for (int64_t i = 0, offset = 0; i < array->count; i++) {
        if (!copy_element(header, (const uint8_t *)header->end + offset, array, i)) {
            g_autofree char *place = fsh_shape_text(array->rank, at);
            return fsh_fail(error, FSH_ERROR_FILE,
                            "it holds %" PRIu64 " at %s, a uint64 too large for i64",
                            (uint64_t)fsh_array_get(array, i).integer, place);
        }
        for (int axis = array->rank - 1; axis >= 0; axis--) {
            offset += strides[axis];
            if (++at[axis] < array->shape[axis])
                break;
            offset -= at[axis] * strides[axis];
            at[axis] = 0;
        }
    }
    return true;
}

static FshArray *parse(const void *bytes, size_t size, const char **code, GError **error)
{
    Header header = {0};
    if (!read_header(bytes, size, &header, error))
        return NULL;
    int64_t count = fsh_shape_count(header.rank, header.shape);
    int64_t present = ((const char *)bytes + size - header.end) / header.type->bytes;
    if (count < 0 || count > present) {
        g_autofree char *shape = fsh_shape_text(header.rank, header.shape);
        return fsh_fail_null(error, FSH_ERROR_FILE,
                             "it is cut short: its shape is %s, but it holds %" PRId64 " elements",
                             shape, present);
    }
    g_autoptr(FshArray) array = fsh_array_new(header.type->dtype, header.rank, header.shape, error);
    if (!array || (count > 0 && !copy_elements(&header, array, error)))
        return NULL;
    *code = header.type->code;
    return g_steal_pointer(&array);
}

FshArray *fsh_npy_parse(const void *bytes, size_t size, GError **error)
{
    const char *code;
    return parse(bytes, size, &code, error);
}

FshArray *fsh_npy_read(const char *path, const char **code, GError **error)
{
    if (g_access(path, R_OK) != 0)
        return fsh_fail_null(error, FSH_ERROR_FILE, "cannot read %s: %s", path, g_strerror(errno));
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fsh_fail_null(error, FSH_ERROR_FILE, "cannot read %s: it is not a regular file",
                             path);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, &cause);
    if (!file)
        return fsh_fail_null(error, FSH_ERROR_FILE, "cannot read %s: %s", path, cause->message);
    FshArray *array =
        parse(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), code, error);
    if (!array)
        g_prefix_error(error, "cannot read %s: ", path);
    return array;
}

static GString *header_of(const FshArray *array)
{
    const ElementType *type = element_types;
    while (type->dtype != array->dtype)
        type++;
    GString *header = g_string_new_len("\x93NUMPY\1\0\0\0", MAGIC_BYTES + 4);
    g_string_append_printf(header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                           type->bytes == 1 ? '|' : NATIVE_ORDER, type->code);
    for (int i = 0; i < array->rank; i++)
        g_string_append_printf(header, "%s%" PRId64, i ? ", " : "", array->shape[i]);
    g_string_append(header, array->rank == 1 ? ",), }" : "), }");
    while ((header->len + 1) % HEADER_ALIGNMENT)
        g_string_append_c(header, ' ');
    g_string_append_c(header, '\n');
    uint16_t length = GUINT16_TO_LE(header->len - MAGIC_BYTES - 4);
    memcpy(header->str + MAGIC_BYTES + 2, &length, sizeof length);
    return header;
}

GBytes *fsh_npy_bytes(const FshArray *array, GError **error)
{
    g_autoptr(FshArray) widened = NULL;
    /* NumPy has no other narrow real. */
    if (fsh_dtype_is_narrow(array->dtype) && array->dtype != FSH_F16 &&
        !(array = widened = fsh_array_convert(array, FSH_F32, error)))
        return NULL;
    g_autoptr(GString) header = header_of(array);
    size_t data_bytes = (size_t)array->count * (size_t)fsh_dtype_bytes(array->dtype);
    char *bytes = fsh_allocate((int64_t)(header->len + data_bytes), 1, "a .npy file", error);
    if (!bytes)
        return NULL;
    memcpy(bytes, header->str, header->len);
    memcpy(bytes + header->len, array->data, data_bytes);
    return g_bytes_new_take(bytes, header->len + data_bytes);
}
