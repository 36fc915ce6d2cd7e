#include "quota/account.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

struct lod_account {
    lod_account *parent;
    lod_account_kind *kind;
    size_t used;
    size_t committed; /* `used`, plus the unused reserves below it */
    size_t reserve;
    size_t references; /* one until it is closed, and one for each child */
};

/* One for all accounts. It is held for a few additions, and a steady step allocates little. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static size_t cost_to_parent(const lod_account *account)
{
    return MAX(account->committed, account->reserve);
}

/* To subtract, pass negated amounts: unsigned sums wrap round. */
static void add(lod_account *account, size_t used, size_t committed)
{
    for (; account != NULL; account = account->parent) {
        size_t before = cost_to_parent(account);
        account->used += used;
        account->committed += committed;
        committed = cost_to_parent(account) - before;
        if (account->kind != NULL) {
            account->kind->total += used;
        }
    }
}

static void free_if_unused(lod_account *account)
{
    while (account != NULL && account->references == 0 && account->used == 0) {
        lod_account *parent = account->parent;
        free(account);
        if (parent != NULL) {
            parent->references--;
        }
        account = parent;
    }
}

static void set_reserve(lod_account *account, size_t reserve)
{
    size_t before = cost_to_parent(account);
    account->reserve = reserve;
    add(account->parent, 0, cost_to_parent(account) - before);
}

static bool is_past(const lod_account_terms *terms, size_t needed, lod_priority priority)
{
    size_t most = terms->limit - terms->withheld;
    return needed > most && (priority == LOD_GROWTH || needed - most > terms->overdraft);
}

static const lod_account *find_obstacle(const lod_account *account, size_t amount,
                                        lod_priority priority)
{
    size_t unreserved = amount;
    for (; priority != LOD_ESSENTIAL && account != NULL; account = account->parent) {
        const lod_account_kind *kind = account->kind;
        size_t needed = (unreserved > 0 ? account->committed + unreserved : account->used + amount);
        if (kind != NULL && is_past(&kind->terms, needed, priority)) {
            return account;
        }
        unreserved =
            MAX(account->committed + unreserved, account->reserve) - cost_to_parent(account);
    }
    return NULL;
}

void lod_account_kind_set_terms(lod_account_kind *kind, lod_account_terms terms)
{
    pthread_mutex_lock(&mutex);
    kind->terms = terms;
    pthread_mutex_unlock(&mutex);
}

size_t lod_account_kind_total(const lod_account_kind *kind)
{
    pthread_mutex_lock(&mutex);
    size_t total = kind->total;
    pthread_mutex_unlock(&mutex);
    return total;
}

lod_account *lod_account_open(lod_account *parent, lod_account_kind *kind)
{
    lod_account *account = malloc(sizeof *account);
    if (account != NULL) {
        *account = (lod_account){.kind = kind, .references = 1};
        lod_account_move(account, parent);
    }
    return account;
}

void lod_account_close(lod_account *account)
{
    if (account != NULL) {
        pthread_mutex_lock(&mutex);
        set_reserve(account, 0);
        account->references--;
        free_if_unused(account);
        pthread_mutex_unlock(&mutex);
    }
}

void lod_account_set_reserve(lod_account *account, size_t reserve)
{
    pthread_mutex_lock(&mutex);
    set_reserve(account, reserve);
    pthread_mutex_unlock(&mutex);
}

lod_account *lod_account_move(lod_account *account, lod_account *parent)
{
    pthread_mutex_lock(&mutex);
    lod_account *old = account->parent;
    account->parent = parent;
    if (parent != NULL) {
        parent->references++;
        add(parent, account->used, cost_to_parent(account));
    }
    if (old != NULL) {
        old->references--;
        add(old, -account->used, -cost_to_parent(account));
        free_if_unused(old);
    }
    pthread_mutex_unlock(&mutex);
    return old;
}

const lod_account *lod_account_take(lod_account *account, size_t amount, lod_priority priority)
{
    pthread_mutex_lock(&mutex);
    const lod_account *obstacle = find_obstacle(account, amount, priority);
    if (obstacle == NULL) {
        add(account, amount, amount);
    }
    pthread_mutex_unlock(&mutex);
    return obstacle;
}

void lod_account_give_back(lod_account *account, size_t amount)
{
    pthread_mutex_lock(&mutex);
    assert(account == NULL || account->used >= amount);
    add(account, -amount, -amount);
    free_if_unused(account);
    pthread_mutex_unlock(&mutex);
}

const lod_account *lod_account_check(const lod_account *account, size_t amount,
                                     lod_priority priority)
{
    pthread_mutex_lock(&mutex);
    const lod_account *obstacle = find_obstacle(account, amount, priority);
    pthread_mutex_unlock(&mutex);
    return obstacle;
}

size_t lod_account_room(const lod_account *account)
{
    size_t room = 0;
    pthread_mutex_lock(&mutex);
    for (size_t step = SIZE_MAX / 8 + 1; step > 0; step /= 2) {
        room += find_obstacle(account, room + step, LOD_UPKEEP) == NULL ? step : 0;
    }
    pthread_mutex_unlock(&mutex);
    return room;
}

lod_status lod_account_refuse(const lod_account *account, lod_error *error)
{
    pthread_mutex_lock(&mutex);
    const lod_account_kind *kind = account->kind;
    size_t limit = kind->terms.limit;
    size_t reserved = account->committed - account->used;
    pthread_mutex_unlock(&mutex);
    if (reserved == 0) {
        lod_fail(error, LOD_LIMIT, "%s may have at most %zu %s", kind->holder, limit, kind->unit);
    } else {
        lod_fail(error, LOD_LIMIT, "%s may have at most %zu %s, and keeps %zu for other tokens",
                 kind->holder, limit, kind->unit, reserved);
    }
    error->limit = kind->limit_name;
    return LOD_LIMIT;
}

size_t lod_account_used(const lod_account *account)
{
    pthread_mutex_lock(&mutex);
    size_t used = account->used;
    pthread_mutex_unlock(&mutex);
    return used;
}
