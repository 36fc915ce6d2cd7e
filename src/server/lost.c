#include "server/lost.h"

#include "server/registry.h"
#include "server/state.h"
#include "server/viewer.h"

void lod_lost_add(lod_viewer *viewer, lod_account *account)
{
    lod_server *server = viewer->entry->server;
    viewer->account = account;
    account->holders++;
    account->lost.views++;
    account->lost.memory += viewer->memory;
    server->quota.lost.views++;
    server->quota.lost.memory += viewer->memory;
    viewer->expiry_ms = lod_alarm_after(server, server->settings.limits.resume_ms);
    lod_list_append(&server->lost_views, &viewer->in_lost);
    lod_list_append(&account->lost_views, &viewer->in_account);
}

void lod_lost_remove(lod_viewer *viewer)
{
    lod_account *account = viewer->account;
    if (account == NULL) {
        return;
    }
    lod_quota *quota = &viewer->entry->server->quota;
    account->lost.views--;
    account->lost.memory -= viewer->memory;
    quota->lost.views--;
    quota->lost.memory -= viewer->memory;
    lod_unlink(&viewer->in_lost);
    lod_unlink(&viewer->in_account);
    lod_account_release(account);
    viewer->account = NULL;
}

void lod_lost_make_room(lod_server *server)
{
    if (server->quota.lost.views == 0) {
        return;
    }
    while (lod_quota_is_crowded(server, NULL)) {
        lod_viewer_close(LOD_POP(&server->lost_views, lod_viewer, in_lost), LOD_CLOSED_LIMIT);
    }
    LOD_EACH (account, &server->quota.accounts, lod_account, in_quota) {
        account->holders++;
        while (lod_quota_is_crowded(server, account)) {
            lod_viewer_close(LOD_POP(&account->lost_views, lod_viewer, in_account),
                             LOD_CLOSED_LIMIT);
        }
        lod_account_release(account);
    }
}

void lod_lost_expire(lod_server *server)
{
    LOD_EACH (viewer, &server->lost_views, lod_viewer, in_lost) {
        if (!server->stop.has_begun && !lod_alarm_has_come(server, viewer->expiry_ms)) {
            return;
        }
        lod_viewer_close(viewer, LOD_CLOSED_ENDED);
    }
}
