AM_CPPFLAGS = -I$(srcdir)/src -I$(srcdir)/include -D_GNU_SOURCE $(DEPS_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -fPIC -fvisibility=hidden $(WERROR)
ARFLAGS = cr

noinst_LIBRARIES = libcore.a
libcore_a_SOURCES =
EXTRA_DIST = .clang-format .clang-tidy CHANGELOG.md README.md
CLEANFILES =

# For `find`: the files, without what a build among the sources leaves there.
NOT_BUILT = -type f ! -name '*.o' \( ! -name '*.log' -o -path 'examples/*' \) ! -name '*.trs' \
    ! -name '.*' ! -path '*/.deps/*'

# Named in EXTRA_DIST, a folder would bring along its namesake in the build tree.
dist-hook:
	(cd $(srcdir) && find benchmarks docs examples scripts tests $(NOT_BUILT)) | while read -r file; do \
	    $(MKDIR_P) "$(distdir)/$$(dirname "$$file")" && \
	    cp -fp "$(srcdir)/$$file" "$(distdir)/$$file" || exit 1; \
	done

bin_PROGRAMS = fsh
fsh_SOURCES =
EXTRA_fsh_SOURCES =
fsh_LDADD = libcore.a $(DEPS_LIBS) $(READLINE_LIBS)

include src/base/sources.am
include src/ir/sources.am
include src/valgraph/sources.am
include src/schedule/sources.am
include src/idmodel/sources.am
include src/kernel/sources.am
include src/lower/sources.am
include src/auto/sources.am
include src/reference/sources.am
include src/sim/sources.am
include src/cuda/sources.am
include src/lang/sources.am
include src/nvfuser/sources.am
include src/nvfuser/link/link.am
include src/view/sources.am
include src/eval/sources.am
include src/steps/sources.am
include src/session/sources.am
include src/running/sources.am
include src/inspect/sources.am
include src/search/sources.am
include src/commands/sources.am
include src/program/sources.am
include src/library/sources.am
include tests/tests.am
include docs/docs.am
