#include "index/rebalance.h"

#include "index/leaf.h"

enum {
    /* How far from even a cut may go to fall on the boundary of a larger cell. */
    CUT_TOLERANCE = 2,
};

/* A leaf's targets in curve order. */
typedef struct ranking {
    unsigned count;
    lod_curve_key keys[LOD_LANES];
    unsigned lanes[LOD_LANES];
} ranking;

/* Sorts by counting, which has no jumps to mispredict. */
static void rank(const lod_leaf *leaf, double resolution, ranking *out)
{
    lod_curve_key keys[LOD_LANES];
    unsigned lanes[LOD_LANES];
    unsigned count = 0;
    LOD_EACH_LANE (lane, leaf->used) {
        lanes[count] = lane;
        lod_vec3 centre = lod_leaf_centre(leaf, lane);
        keys[count++] =
            leaf->first.high == leaf->last.high
                ? (lod_curve_key){leaf->first.high, lod_curve_low_at(centre, resolution)}
                : lod_curve_key_at(centre, resolution);
    }
    unsigned places[LOD_LANES] = {0};
    for (unsigned at = 0; at < count; at++) {
        for (unsigned earlier = 0; earlier < at; earlier++) {
            bool before = lod_curve_before(keys[at], keys[earlier]);
            places[earlier] += before;
            places[at] += !before;
        }
    }
    *out = (ranking){.count = count};
    for (unsigned at = 0; at < count; at++) {
        out->keys[places[at]] = keys[at];
        out->lanes[places[at]] = lanes[at];
    }
}

/* Where the fuller leaf is cut. A leaf that spans the boundary of a large cell has loose bounds, so
 * the cut goes at the largest boundary near the middle. */
static unsigned choose_cut(const ranking *fuller, unsigned other_count, bool gives_its_end)
{
    unsigned even = (fuller->count - other_count) / 2;
    unsigned best = 0;
    int best_score = INT32_MIN;
    for (unsigned given = even > CUT_TOLERANCE ? even - CUT_TOLERANCE : 1;
         given <= even + CUT_TOLERANCE && other_count + given < LOD_LANES; given++) {
        unsigned cut = gives_its_end ? fuller->count - given : given;
        int score = lod_curve_boundary(fuller->keys[cut - 1], fuller->keys[cut]) -
                    abs((int)given - (int)even);
        if (score > best_score) {
            best = cut;
            best_score = score;
        }
    }
    assert(best > 0 && best < fuller->count);
    return best;
}

bool lod_leaves_rebalance(lod_index *index, uint32_t left, uint32_t right)
{
    bool rightwards =
        lod_leaf_count(lod_index_leaf(index, left)) > lod_leaf_count(lod_index_leaf(index, right));
    uint32_t from = rightwards ? left : right;
    uint32_t to = rightwards ? right : left;
    const lod_leaf *giver = lod_index_leaf(index, from);
    const lod_tree *tree = lod_index_tree(index, giver->tree);

    if (!lod_leaf_unshare(index, lod_index_leaf(index, to))) {
        return false;
    }
    ranking fuller;
    rank(giver, tree->resolution, &fuller);
    unsigned cut = choose_cut(&fuller, lod_leaf_count(lod_index_leaf(index, to)), rightwards);
    for (unsigned at = rightwards ? cut : 0; at < (rightwards ? fuller.count : cut); at++) {
        lod_leaf_transfer(index, from, fuller.lanes[at], to);
    }
    lod_index_leaf(index, left)->last = lod_index_leaf(index, right)->first =
        lod_curve_between(fuller.keys[cut - 1], fuller.keys[cut]);
    lod_leaf_fit(index, to);
    lod_leaf_fit(index, from);
    return true;
}

bool lod_leaves_merge(lod_index *index, uint32_t left, uint32_t right)
{
    if (!lod_leaf_unshare(index, lod_index_leaf(index, left))) {
        return false;
    }
    const lod_leaf *gone = lod_index_leaf(index, right);
    LOD_EACH_LANE (lane, gone->used) {
        lod_leaf_transfer(index, right, lane, left);
    }
    lod_index_leaf(index, left)->last = gone->last;
    lod_leaf_fit(index, left);
    return true;
}
