/* Writes scenes as files. */
#pragma once

#include "view/picture/picture.h"

/* `id` makes the names in it differ from those in the other SVGs of a web page. */
void fsh_append_svg(GString *svg, const FshScene *scene, int id);

/* NULL, with an error, if cairo fails. */
GBytes *fsh_png_of(const FshScene *slide, GError **error);
GBytes *fsh_pdf_of(FshSceneList slides, GError **error);

/* A picture of graphs becomes its nodes and edges, for Graphviz to lay out. Any other becomes a
 * graph for each slide, in which all has its place. */
GBytes *fsh_dot_of(const FshPicture *picture, const char *title, FshSceneList slides);

static inline bool fsh_is_all_graphs(const FshPicture *picture)
{
    return picture->sections.count > 0 && FSH_ALL(section, picture->sections, section.diagram);
}
