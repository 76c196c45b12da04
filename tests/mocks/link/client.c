/* Asks the stand-in device what nvFuser would. Its arguments are the library, and a call to lack.
 */
#include <dlfcn.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    enum { SM_COUNT = 16, UNKNOWN = 99, DEVICE_TO_HOST = 2 };
    void *device = dlopen(argv[1], RTLD_NOW);
    int (*properties)(char *) = dlsym(device, "cudaGetDeviceProperties_v2");
    int (*attribute)(int *, int) = dlsym(device, "cudaDeviceGetAttribute");
    int (*copy)(void *, void *, size_t, int) = dlsym(device, "cudaMemcpyAsync");
    int (*find)(const char *, void **, size_t, int *) = dlsym(device, "cudaGetDriverEntryPoint");
    int (*occupancy)(int *, void *, int, size_t);
    char name[2048];
    int sms;
    int blocks;
    properties(name);
    attribute(&sms, SM_COUNT);
    find("cuOccupancyMaxActiveBlocksPerMultiprocessor", (void **)&occupancy, 0, NULL);
    occupancy(&blocks, NULL, 128, 48 << 10);
    if (argc == 2)
        return printf("%s, %d SMs, %d blocks\n", name, sms, blocks) < 0;
    if (!strcmp(argv[2], "attribute"))
        return attribute(&sms, UNKNOWN);
    if (!strcmp(argv[2], "read"))
        return copy(name, NULL, 1, DEVICE_TO_HOST);
    return find(argv[2], (void **)&occupancy, 0, NULL);
}
