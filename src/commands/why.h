/* The topics of `why` that other families of commands answer. words[0] is the topic. */
#pragma once

#include "session/command.h"
