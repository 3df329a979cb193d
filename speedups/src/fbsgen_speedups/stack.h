/* Keeps the engine's recursive walks from running off the end of a thread's stack. */
#include <Python.h>

/* Windows is left out, as it reserves megabytes for every thread that Python starts. */
#if defined(__linux__) || defined(__APPLE__)
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The lowest address of this thread's stack, and its size. Both are 0 if unknown. */
static void find_stack(uintptr_t *bottom, size_t *size) {
#ifdef __APPLE__
    *size = pthread_get_stacksize_np(pthread_self());
    *bottom = (uintptr_t)pthread_get_stackaddr_np(pthread_self()) - *size;
#else
    pthread_attr_t attributes;
    void *address = NULL;
    *bottom = *size = 0;
#ifndef __GLIBC__
    /* The main thread's stack grows, and musl only reports how far it has grown. */
    if (syscall(SYS_gettid) == getpid()) return;
#endif
    if (pthread_getattr_np(pthread_self(), &attributes)) return;
    pthread_attr_getstack(&attributes, &address, size);
    pthread_attr_destroy(&attributes);
    *bottom = (uintptr_t)address;
#endif
}

/* Raises RecursionError in the last part of the stack. That part is kept for the
 * Python code that a walk may call, and for the frames between two checks.
 * The caller need not hold the GIL. */
static int check_stack(void) {
    static thread_local struct {
        uintptr_t bottom;
        size_t reserve;
        bool is_known;
    } stack;
    if (!stack.is_known) {
        size_t size;
        find_stack(&stack.bottom, &size);
        stack.reserve = Py_MIN(size / 2, (size_t)64 * 1024);
        stack.is_known = true;
    }
    /* The difference is unsigned, so a coroutine with a stack of its own passes. */
    if ((uintptr_t)__builtin_frame_address(0) - stack.bottom >= stack.reserve) return 0;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyErr_SetString(PyExc_RecursionError,
                    "the data is nested too deeply for this thread's stack: "
                    "see threading.stack_size()");
    PyGILState_Release(gil);
    return -1;
}
#else
static inline int check_stack(void) { return 0; }
#endif
