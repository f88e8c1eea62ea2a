/*
 * first.c
 *	  Start ASan before any other library's constructor runs.
 *
 * Otherwise it starts inside the newlocale() of a library that the server links, and leaves the
 * lock on the locale in such a state that the server's first setlocale() never returns.
 */
extern void __asan_init(void); /* NOLINT */

static __attribute__((constructor)) void
start_sanitizer(void)
{
	__asan_init();
}
