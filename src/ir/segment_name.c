#include "ir/segment_name.h"

#include <glib.h>
#include <string.h>

bool fsh_is_named_after(const char *name, const char *printed)
{
    const char *rest = name && g_str_has_prefix(name, printed) ? name + strlen(printed) : NULL;
    return rest && (!*rest || (g_str_has_prefix(rest, "_g") && g_ascii_isdigit(rest[2]) &&
                               !rest[2 + strspn(rest + 2, "0123456789")]));
}
