// SPDX-License-Identifier: BSD-3-Clause
#include "tests/data/library/fixture.h"

#define LIST_TEST(name)                                                        \
	cmocka_unit_test_setup_teardown(name, set_up, tear_down),

/* The arguments name the tests to run. */
int main(int argc, char **argv)
{
	static const struct CMUnitTest tests[] = { LIBRARY_TESTS(LIST_TEST) };
	int passed = 0;

	for (int i = 1; i < argc; i++)
		for (size_t t = 0; t < sizeof(tests) / sizeof(*tests); t++)
			if (!strcmp(tests[t].name, argv[i])) {
				cmocka_set_test_filter(argv[i]);
				passed += !cmocka_run_group_tests(tests, NULL,
								  NULL);
			}
	return passed && passed == argc - 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
