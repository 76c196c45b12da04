/* Global memory is only reserved, and each load fills the places that it is about to read. */
#include "sim/excerpt.h"

#include "sim/access.h"
#include "sim/machine.h"

void fsh_supply_loads(const FshBlockState *block, const FshSite *site)
{
    const FshExcerpt *excerpt = block->machine->excerpt;
    if (!block->machine->globals[site->storage_slot->root->id].starts_filled)
        return;
    FSH_EACH_ACTIVE (lane, block->mask) {
        for (int k = 0; k < site->width; k++) {
            int64_t index = fsh_site_index(block, site, lane) + k;
            char *place = fsh_element_address(block, site->buffer, site->storage_slot, index, 0);
            if (!g_hash_table_contains(excerpt->written, place))
                fsh_value_store(excerpt->supply(excerpt->data, site->buffer, index), place);
        }
    }
}

void fsh_note_stores(const FshBlockState *block, const FshSite *site)
{
    FSH_EACH_ACTIVE (lane, block->mask)
        for (int k = 0; k < site->width; k++)
            g_hash_table_insert(block->machine->excerpt->written,
                                fsh_element_address(block, site->buffer, site->storage_slot,
                                                    fsh_site_index(block, site, lane) + k, 0),
                                (void *)site->buffer);
}
