#include "catalog/owner.h"

#include "catalog/pipeline.h"

enum {
    MOST_SWEPT = 1024, /* owners in one edit */
};

typedef struct lod_claim {
    uint64_t number;
    lod_catalog_entry *entry;
    lod_link in_owner; /* until that leaves */
    lod_link in_entry; /* among its `claims`, and then its `lapsed_claims` */
} lod_claim;

typedef struct lod_sweep {
    lod_edit edit;
    uint64_t numbers[MOST_SWEPT];
} lod_sweep;

void lod_owner_init(lod_owner *owner, lod_catalog *catalog)
{
    owner->number = ++catalog->last_owner;
    lod_list_init(&owner->scenes);
    lod_list_init(&owner->claims);
}

void lod_owner_leave(lod_owner *owner)
{
    lod_catalog_entry *entry;
    while ((entry = LOD_POP(&owner->scenes, lod_catalog_entry, in_owner)) != NULL) {
        lod_pipeline_enqueue_own(entry, &entry->expiry, LOD_DROP);
    }
    for (lod_claim *claim; (claim = LOD_POP(&owner->claims, lod_claim, in_owner)) != NULL;) {
        lod_list_append(&claim->entry->lapsed_claims, &claim->in_entry);
        lod_sweep_enqueue(claim->entry);
    }
}

lod_status lod_claim_prepare(lod_operation *operation, lod_error *error)
{
    LOD_EACH (claim, &operation->owner->claims, lod_claim, in_owner) {
        if (claim->entry == operation->places[0].entry) {
            return LOD_OK;
        }
    }
    lod_payer previous = lod_payer_set((lod_payer){operation->work.scene->memory, LOD_GROWTH});
    operation->work.claim = lod_calloc(1, sizeof(lod_claim));
    lod_status status =
        operation->work.claim != NULL ? LOD_OK : lod_payer_explain(lod_fail_memory(error), error);
    lod_payer_set(previous);
    return status;
}

static void end_claims(lod_list *claims, size_t most)
{
    for (lod_claim *claim; most-- > 0 && (claim = LOD_POP(claims, lod_claim, in_entry)) != NULL;) {
        lod_unlink(&claim->in_owner);
        lod_free(claim);
    }
}

void lod_claims_clear(lod_catalog_entry *entry)
{
    end_claims(&entry->claims, SIZE_MAX);
    end_claims(&entry->lapsed_claims, SIZE_MAX);
}

static void pass_on(lod_catalog_entry *entry, lod_catalog_entry *from)
{
    lod_claims_clear(entry);
    LOD_EACH (claim, &from->claims, lod_claim, in_entry) {
        claim->entry = entry;
    }
    lod_list_append_all(&entry->claims, &from->claims);
    lod_list_append_all(&entry->lapsed_claims, &from->lapsed_claims);
    lod_sweep_enqueue(entry);
}

void lod_claims_update(lod_operation *operation)
{
    lod_catalog_entry *entry = operation->places[0].entry;
    lod_claim *claim = operation->work.claim;
    if (operation->kind == LOD_REPLACE_SCENE) {
        pass_on(entry, operation->places[1].entry);
    } else if (operation == &entry->sweep) {
        end_claims(&entry->lapsed_claims, operation->edit->remove_owner_count);
    } else if (claim != NULL) {
        *claim = (lod_claim){operation->owner->number, entry};
        lod_list_append(&operation->owner->claims, &claim->in_owner);
        lod_list_append(&entry->claims, &claim->in_entry);
        operation->work.claim = NULL;
    }
}

void lod_sweep_enqueue(lod_catalog_entry *entry)
{
    if (!lod_list_is_empty(&entry->lapsed_claims)) {
        lod_pipeline_enqueue_own(entry, &entry->sweep, LOD_EDIT);
    }
}

static int compare_numbers(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

bool lod_sweep_prepare(lod_operation *sweep)
{
    lod_sweep *made = sweep->work.sweep = lod_malloc(sizeof *made);
    if (made == NULL) {
        return false;
    }
    size_t count = 0;
    LOD_EACH (claim, &sweep->places[0].entry->lapsed_claims, lod_claim, in_entry) {
        made->numbers[count++] = claim->number;
        if (count == MOST_SWEPT) {
            break;
        }
    }
    qsort(made->numbers, count, sizeof *made->numbers, compare_numbers);
    made->edit = (lod_edit){.remove_owners = made->numbers, .remove_owner_count = count};
    sweep->edit = &made->edit;
    sweep->priority = LOD_ESSENTIAL;
    return true;
}
