/* Whole messages over a stream socket. Both fail, without a signal, if the other end has gone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool fsh_socket_send(int socket, const void *bytes, size_t size);
bool fsh_socket_receive(int socket, void *bytes, size_t size);
