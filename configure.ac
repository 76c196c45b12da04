AC_INIT([fsh], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([src/base/arena.c])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S
AC_CHECK_TOOL([OBJCOPY], [objcopy])

PKG_CHECK_MODULES([DEPS], [glib-2.0 >= 2.72 jansson cairo libpng libcgraph libgvc])
PKG_CHECK_MODULES([READLINE], [readline])
PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([without Check, `make check` will not build])])
AC_SEARCH_LIBS([dlopen], [dl])
LIBS="-lm $LIBS"

AC_CONFIG_FILES([Makefile fsh.pc:include/fsh.pc.in test_paths.h:tests/test_paths.h.in])
AC_OUTPUT
