#include "access/tokens.h"
#include "base/array.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define SECRET "0123456789abcdef-first"
#define OTHER_SECRET "0123456789abcdef-second"

static char directory[] = "/tmp/lod-tokens-XXXXXX";
static lod_error error;

static int enter_directory(void **state)
{
    (void)state;
    return mkdtemp(directory) == NULL || chdir(directory) != 0;
}

static int remove_directory(void **state)
{
    (void)state;
    return unlink("first") != 0 || unlink("second") != 0 || rmdir(directory) != 0;
}

static void save(const char *path, const char *text)
{
    FILE *file = fopen(path, "wb");
    if (file == NULL) {
        abort();
    }
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static lod_tokens *load(const lod_token_config *configs, size_t count)
{
    lod_tokens *tokens = NULL;
    assert_int_equal(lod_tokens_load(configs, count, &tokens, &error), LOD_OK);
    return tokens;
}

static const lod_token *find(const lod_tokens *tokens, const char *secret)
{
    const lod_token *token = NULL;
    lod_status status = lod_tokens_find(tokens, lod_text_of(secret), &token, &error);
    assert_int_equal(status, token == NULL ? LOD_UNAUTHORIZED : LOD_OK);
    return token;
}

static void expect_refusal(const lod_token_config *configs, size_t count, const char *place,
                           const char *cause)
{
    lod_tokens *tokens;
    assert_int_not_equal(lod_tokens_load(configs, count, &tokens, &error), LOD_OK);
    assert_string_equal(error.place, place);
    assert_non_null(strstr(error.cause, cause));
    assert_null(strstr(error.cause, "0123456789"));
}

static void only_the_whole_secret_is_found(void **state)
{
    (void)state;
    save("first", SECRET);
    save("second", OTHER_SECRET);
    const lod_token_config configs[] = {{.name = "a", .file = "first"},
                                        {.name = "b", .file = "second"}};
    lod_tokens *tokens = load(configs, 2);
    assert_string_equal(lod_token_name(find(tokens, SECRET)), "a");
    assert_int_equal(lod_token_index(find(tokens, OTHER_SECRET)), 1);
    const char *wrong[] = {NULL, "", "0123456789abcdef-", "0123456789abcdef-first ",
                           "0123456789ABCDEF-first"};
    for (size_t at = 0; at < LOD_COUNT_OF(wrong); at++) {
        assert_null(find(tokens, wrong[at]));
    }
    lod_tokens_destroy(tokens);
}

static void files_are_read_as_editors_save_them(void **state)
{
    (void)state;
    const char *forms[] = {SECRET "\n", SECRET "\r\n", "\xEF\xBB\xBF" SECRET "\r\n",
                           "\n \t" SECRET " \n\n"};
    for (size_t at = 0; at < LOD_COUNT_OF(forms); at++) {
        save("first", forms[at]);
        lod_secret secret;
        assert_int_equal(lod_secret_read("first", &secret, &error), LOD_OK);
        assert_string_equal(secret.text, SECRET);
    }
}

static void a_bad_file_is_refused_without_being_quoted(void **state)
{
    (void)state;
    char too_long[LOD_SECRET_MAX_SIZE + 2] = {0};
    memset(too_long, 'x', sizeof too_long - 1);
    const char *cases[][2] = {
        {"\n", "is empty"},
        {"0123456789abcde\n", "too short"},
        {too_long, "too long"},
        {SECRET "\n" OTHER_SECRET, "several words or lines"},
        {SECRET "\xC2\xA0", "other characters"},
        {"\xFF\xFE" SECRET, "UTF-16"},
    };
    for (size_t at = 0; at < LOD_COUNT_OF(cases); at++) {
        save("first", cases[at][0]);
        expect_refusal(&(lod_token_config){.name = "a", .file = "first"}, 1, "tokens[0].file",
                       cases[at][1]);
    }
    expect_refusal(&(lod_token_config){.name = "a", .file = SECRET}, 1, "tokens[0].file",
                   "does not exist");
    expect_refusal(&(lod_token_config){.name = "a", .file = "."}, 1, "tokens[0].file", "directory");
}

static void mistakes_name_their_place(void **state)
{
    (void)state;
    save("first", SECRET);
    const char *patterns[] = {"city", "*-test"};
    const lod_token_config good = {.name = "a", .file = "first"};
    const struct {
        lod_token_config second;
        const char *place, *cause;
    } cases[] = {
        {{.name = "a", .file = "second"}, "tokens[1].name", "same name"},
        {{.name = "b", .file = "first"}, "tokens[1]", "same secret"},
        {{.name = "b"}, "tokens[1]", "either"},
        {{.name = "b", .file = "second", .credential = "second"}, "tokens[1]", "either"},
        {{.name = "b", .credential = "../second"}, "tokens[1].credential", "\"/\""},
        {{.name = "b", .scenes = patterns, .scene_count = 2}, "tokens[1].scenes[1]", "`*`"},
    };
    for (size_t at = 0; at < LOD_COUNT_OF(cases); at++) {
        const lod_token_config configs[] = {good, cases[at].second};
        expect_refusal(configs, 2, cases[at].place, cases[at].cause);
    }
}

static void credentials_come_from_systemd(void **state)
{
    (void)state;
    save("first", SECRET);
    const lod_token_config config = {.name = "a", .credential = "first"};
    unsetenv("CREDENTIALS_DIRECTORY");
    expect_refusal(&config, 1, "tokens[0].credential", "LoadCredential");
    setenv("CREDENTIALS_DIRECTORY", directory, 1);
    lod_tokens *tokens = load(&config, 1);
    assert_non_null(find(tokens, SECRET));
    lod_tokens_destroy(tokens);
}

static void a_token_covers_its_scenes_and_their_staging(void **state)
{
    (void)state;
    save("first", SECRET);
    save("second", OTHER_SECRET);
    const char *patterns[] = {"city", "team/*"};
    const lod_token_config configs[] = {
        {.name = "some", .file = "first", .scenes = patterns, .scene_count = 2},
        {.name = "none", .file = "second", .scenes = patterns, .scene_count = 0},
    };
    lod_tokens *tokens = load(configs, 2);
    const char *covered[] = {"city", "city~1f", "team/", "team/a"};
    const char *others[] = {"cit", "city2", "City", "team", "a city", "~"};
    for (size_t at = 0; at < LOD_COUNT_OF(covered); at++) {
        assert_true(lod_token_covers(find(tokens, SECRET), lod_text_of(covered[at])));
        assert_false(lod_token_covers(find(tokens, OTHER_SECRET), lod_text_of(covered[at])));
    }
    for (size_t at = 0; at < LOD_COUNT_OF(others); at++) {
        lod_text scene = lod_text_of(others[at]);
        assert_int_equal(lod_token_check_scene(find(tokens, SECRET), scene, &error), LOD_FORBIDDEN);
        assert_true(lod_token_covers(NULL, scene));
    }
    lod_tokens_destroy(tokens);
}

static void a_reload_follows_the_secret(void **state)
{
    (void)state;
    save("first", SECRET);
    save("second", OTHER_SECRET);
    lod_tokens *old =
        load(&(lod_token_config){.name = "a", .file = "first", .role = LOD_ROLE_ADMIN}, 1);
    lod_tokens *rotated = load(&(lod_token_config){.name = "a", .file = "second"}, 1);
    lod_tokens *demoted = load(&(lod_token_config){.name = "b", .file = "first"}, 1);
    const lod_token *token = find(old, SECRET);
    assert_int_equal(lod_token_check_role(token, LOD_ROLE_PUBLISHER, &error), LOD_OK);
    assert_null(lod_tokens_find_again(rotated, token));
    token = lod_tokens_find_again(demoted, token);
    assert_int_equal(lod_token_check_role(token, LOD_ROLE_PUBLISHER, &error), LOD_FORBIDDEN);
    lod_tokens_destroy(demoted);
    lod_tokens_destroy(rotated);
    lod_tokens_destroy(old);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_whole_secret_is_found),
        cmocka_unit_test(files_are_read_as_editors_save_them),
        cmocka_unit_test(a_bad_file_is_refused_without_being_quoted),
        cmocka_unit_test(mistakes_name_their_place),
        cmocka_unit_test(credentials_come_from_systemd),
        cmocka_unit_test(a_token_covers_its_scenes_and_their_staging),
        cmocka_unit_test(a_reload_follows_the_secret),
    };
    return cmocka_run_group_tests(tests, enter_directory, remove_directory);
}
