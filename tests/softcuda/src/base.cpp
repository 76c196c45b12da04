#include "base.h"

#include <cmath>
#include <cstdarg>
#include <cstdlib>
#include <ctime>

void poison(void *bytes, size_t size)
{
    u8 *at = static_cast<u8 *>(bytes);
    for (; size >= 8; size -= 8, at += 8)
        memcpy(at, &POISON, 8);
    if (size)
        memcpy(at, &POISON, size);
}

double seconds()
{
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

static std::string formatList(const char *pattern, va_list arguments)
{
    char text[2048];
    vsnprintf(text, sizeof text, pattern, arguments);
    return text;
}

std::string format(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    std::string text = formatList(pattern, arguments);
    va_end(arguments);
    return text;
}

void fail(CUresult code, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    std::string text = formatList(pattern, arguments);
    va_end(arguments);
    throw Error{code, text};
}

namespace
{

[[noreturn]] void reject(const std::string &text)
{
    fail(CUDA_ERROR_INVALID_VALUE, "cannot read '%s'", text.c_str());
}

std::vector<std::string> split(const std::string &text, char separator)
{
    std::vector<std::string> parts(1);
    for (char c : text)
        if (c == separator)
            parts.emplace_back();
        else
            parts.back() += c;
    return parts;
}

// A number in [least, most] with an optional K, M or G.
double number(const std::string &text, double least, double most)
{
    char *end;
    double value = strtod(text.c_str(), &end);
    if (end == text.c_str())
        reject(text);
    if (size_t unit = Text("KMG").find(*end); unit != Text::npos)
        value *= 1 << 10 * (unit + 1), end++;
    if (*end || !(value >= least && value <= most))
        reject(text);
    return value;
}

void readDevice(Config &c, const std::string &text)
{
    int shared = 0;
    for (const std::string &item : split(text, ',')) {
        auto pair = split(item, '=');
        if (pair.size() != 2)
            reject(item);
        const std::string &key = pair[0], &value = pair[1];
        if (key == "name")
            c.name = value;
        else if (key == "count")
            c.count = number(value, 0, 16);
        else if (key == "cc")
            c.capability = std::lround(number(value, 5, 99) * 10);
        else if (key == "driver")
            c.driver = number(value, 9000, 99999);
        else if (key == "sms")
            c.sms = number(value, 1, 1024);
        else if (key == "regs")
            c.registers = number(value, 1, 255);
        else if (key == "mem")
            c.memory = number(value, 1, 1ull << 40);
        else if (key == "smem")
            shared = number(value, 48 << 10, 512 << 10);
        else
            reject(item);
    }
    if (c.capability < 80)
        c.sharedPerBlock = 64 << 10, c.threadsPerSm = 1024, c.blocksPerSm = 16;
    else if (c.capability == 80)
        c.sharedPerBlock = 163 << 10;
    else if (c.capability < 90 || c.capability >= 120)
        c.sharedPerBlock = 99 << 10, c.threadsPerSm = 1536, c.blocksPerSm = 16;
    if (shared)
        c.sharedPerBlock = shared;
}

void readFail(Config &c, const std::string &text)
{
    for (const std::string &item : split(text, ',')) {
        auto parts = split(item, ':');
        if (parts.size() < 2 || parts.size() > 3)
            reject(item);
        std::string function = parts[0].substr(0, parts[0].find('_'));
        CUresult code =
            function.rfind("cuMemAlloc", 0) == 0 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_UNKNOWN;
        if (parts.size() == 3)
            code = CUresult(number(parts[2], 1, 999));
        c.injections.push_back(
            {function, parts[1] == "all" ? 0 : u64(number(parts[1], 1, 1e18)), code});
    }
}

void readOrder(Config &c, const std::string &text)
{
    auto parts = split(text, ':');
    if (text == "reverse")
        c.order = Order::Reverse;
    else if (parts[0] == "shuffle" && parts.size() <= 2)
        c.order = Order::Shuffle;
    else if (text != "forward")
        reject(text);
    if (parts.size() == 2)
        c.seed = number(parts[1], 0, 1e18);
}

void readLog(Config &c, const std::string &text)
{
    if (text == "0")
        return;
    c.log = text == "1" ? stderr : fopen(text.c_str(), "ae");
    if (!c.log)
        fail(CUDA_ERROR_INVALID_VALUE, "cannot open '%s'", text.c_str());
}

Config *readEnvironment()
{
    Config *c = new Config;
    auto read = [&](const char *variable, void (*reader)(Config &, const std::string &)) {
        try {
            if (const char *text = getenv(variable); text && *text)
                reader(*c, text);
        } catch (const Error &e) {
            c->problem = variable + (": " + e.message);
        }
    };
    read("SOFTCUDA_DEVICE", readDevice);
    read("SOFTCUDA_FAIL", readFail);
    read("SOFTCUDA_ORDER", readOrder);
    read("SOFTCUDA_LOG", readLog);
    read("SOFTCUDA_LOCKSTEP",
         [](Config &c, const std::string &text) { c.lockstep = number(text, 0, 1); });
    read("SOFTCUDA_TIMEOUT",
         [](Config &c, const std::string &text) { c.timeout = number(text, 1e-3, 1e9); });
    return c;
}

} // namespace

Config &config()
{
    static Config *c = readEnvironment();
    return *c;
}
