/* Sets a picture's pieces on 16:9 slides, in type of at least FSH_TYPE_SIZE pixels. */
#pragma once

#include "view/picture/picture.h"

enum { FSH_SLIDE_WIDTH = 1920, FSH_SLIDE_HEIGHT = 1080 };
#define FSH_SLIDE_ROOM ((FshPlanePoint){1856, 908})

FshPicture *fsh_picture_new(const FshSubject *subject, const char *title, FshMode mode);
/* Adds to the legend a swatch of `fill`, or the label `sample`. One of them is NULL. */
void fsh_explain(FshPicture *picture, const char *fill, const char *sample, const char *meaning);

bool fsh_fits_one_slide(const FshPicture *picture);
/* If kernels take several, an overview comes first. `title` may be NULL. Unless the subject shows
 * all, the slides after two dozen are left out, and counted. */
FshSceneList fsh_slides(const FshPicture *picture, const char *title, int *left_out);

/* For a web page, which needs no slides: the legend, and a section in scenes of about the room. */
FshScene *fsh_legend_scene(const FshPicture *picture);
FshSceneList fsh_section_scenes(const FshPicture *picture, const FshSection *section);
