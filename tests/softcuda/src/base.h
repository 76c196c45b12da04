// Integer names, errors and the settings read from the environment.
#pragma once
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i8 = int8_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;
using Text = std::string_view;

// A NaN as f16, bf16, f32 and f64, and a wild index as an integer.
constexpr u64 POISON = 0x7ff57ff57ff57ff5;
void poison(void *bytes, size_t size);

inline u64 roundUp(u64 n, u64 step)
{
    return (n + step - 1) / step * step;
}
double seconds();

struct Error {
    CUresult code;
    std::string message;
};
[[gnu::format(printf, 1, 2)]] std::string format(const char *pattern, ...);
[[noreturn, gnu::format(printf, 2, 3)]] void fail(CUresult code, const char *pattern, ...);

enum class Order { Forward, Reverse, Shuffle };

struct Injection {
    std::string function;
    u64 nth; // 0: every call
    CUresult code;
    u64 calls = 0;
};

struct Config {
    std::string name = "softcuda";
    int count = 1, capability = 90, driver = 13000, sms = 132, registers = 32;
    int threadsPerSm = 2048, blocksPerSm = 32, sharedPerBlock = 227 << 10;
    u64 memory = 80ull << 30;
    Order order = Order::Forward;
    u64 seed = 1;
    bool lockstep = true;
    double timeout = 300;
    FILE *log = nullptr;
    std::vector<Injection> injections;
    std::string problem; // why the environment was not understood
};
Config &config();
