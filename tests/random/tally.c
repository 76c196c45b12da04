#include "tally.h"

#include <stdio.h>

int fsh_tally(GHashTable *counts, const char *key)
{
    int total = GPOINTER_TO_INT(g_hash_table_lookup(counts, key)) + 1;
    g_hash_table_insert(counts, g_strdup(key), GINT_TO_POINTER(total));
    return total;
}

void fsh_print_tally(GHashTable *counts, bool is_table)
{
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(counts), (GCompareFunc)g_strcmp0);
    for (const GList *key = keys; key; key = key->next) {
        int total = GPOINTER_TO_INT(g_hash_table_lookup(counts, key->data));
        if (is_table)
            printf("%7d %s\n", total, (const char *)key->data);
        else
            printf("%s %d%s", (const char *)key->data, total, key->next ? ", " : "\n");
    }
}
