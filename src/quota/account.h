/* Accounts count the use of one resource, such as bytes or connections, against limits.
 *
 * They form a tree, and what an account uses also counts in each one above it. An account may have
 * a reserve: its parent sets that much aside for it, used or not, so its siblings cannot take it.
 * Any thread may call any of these. */
#ifndef LOD_QUOTA_ACCOUNT_H
#define LOD_QUOTA_ACCOUNT_H

#include <lod/base.h>

typedef struct lod_account lod_account;

typedef struct lod_account_terms {
    size_t limit;
    size_t overdraft; /* beyond it, for upkeep */
    size_t withheld;  /* of it, for what is used without being counted */
} lod_account_terms;

/* What accounts of one kind share. It must outlive them. */
typedef struct lod_account_kind {
    const char *limit_name; /* for lod_error.limit */
    const char *holder;     /* a refusal reads: HOLDER may have at most LIMIT UNIT */
    const char *unit;

    /* Private. */
    lod_account_terms terms;
    size_t total;
} lod_account_kind;

/* How far a request may go. */
typedef enum lod_priority {
    LOD_ESSENTIAL, /* is counted, but never refused; the caller bounds it in some other way */
    LOD_UPKEEP,    /* keeps going what exists: up to the limit and its overdraft */
    LOD_GROWTH,    /* adds something: up to the limit */
} lod_priority;

/* A lowered limit takes nothing away. It refuses more. */
void lod_account_kind_set_terms(lod_account_kind *kind, lod_account_terms terms);

/* What all accounts of the kind use together. */
size_t lod_account_kind_total(const lod_account_kind *kind);

/* `parent` may be NULL, and so may `kind`, for no limit. NULL if memory ran out. */
lod_account *lod_account_open(lod_account *parent, lod_account_kind *kind);

/* Gives up its reserve. It is freed once it is empty and has no children. NULL is allowed. */
void lod_account_close(lod_account *account);

void lod_account_set_reserve(lod_account *account, size_t reserve);

/* Gives it another parent, or none, whatever the limits there. Returns the old one, which is
 * valid if somebody has yet to close it. */
lod_account *lod_account_move(lod_account *account, lod_account *parent);

/* Returns NULL, or the account whose limit is in the way; then nothing is taken. */
const lod_account *lod_account_take(lod_account *account, size_t amount, lod_priority priority);
void lod_account_give_back(lod_account *account, size_t amount);

/* The same answer as from taking, but nothing is taken. */
const lod_account *lod_account_check(const lod_account *account, size_t amount,
                                     lod_priority priority);

/* The most that could be taken, with the overdraft. */
size_t lod_account_room(const lod_account *account);

/* Describes a refusal by this account, and returns LOD_LIMIT. */
lod_status lod_account_refuse(const lod_account *account, lod_error *error);

size_t lod_account_used(const lod_account *account);

#endif
