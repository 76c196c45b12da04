/* The session's way to the GPU. */
#pragma once

#include "cuda/gpu.h"
#include "session/session.h"

/* Made on first use and kept, with its compiled kernels, until the session ends. Forks share it. */
FshGpu *fsh_session_gpu(FshSession *session);
