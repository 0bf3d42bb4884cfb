/* A Vulkan loader that passes everything to the real one, but fails as a device can:
 * it gives each device 600 MiB in all, and is lost once the file $LOSS exists. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

static PFN_vkVoidFunction real_allocate, real_wait, real_count, real_find;
static VkDeviceSize left;

static VkResult allocate(VkDevice device, const VkMemoryAllocateInfo *info,
                         const VkAllocationCallbacks *callbacks, VkDeviceMemory *memory) {
  if (info->allocationSize > left) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  left -= info->allocationSize;
  return ((PFN_vkAllocateMemory)real_allocate)(device, info, callbacks, memory);
}

static VkResult unless_lost(VkResult result) {
  return access(getenv("LOSS"), F_OK) ? result : VK_ERROR_DEVICE_LOST;
}

static VkResult count(VkDevice device, VkSemaphore semaphore, uint64_t *value) {
  return unless_lost(((PFN_vkGetSemaphoreCounterValue)real_count)(device, semaphore, value));
}

static VkResult wait_for(VkDevice device, const VkSemaphoreWaitInfo *info, uint64_t timeout) {
  return unless_lost(((PFN_vkWaitSemaphores)real_wait)(device, info, timeout));
}

static PFN_vkVoidFunction find(VkDevice device, const char *name) {
  PFN_vkVoidFunction real = ((PFN_vkGetDeviceProcAddr)real_find)(device, name);
  if (!strcmp(name, "vkAllocateMemory")) {
    left = 600 << 20;
    real_allocate = real;
    return (PFN_vkVoidFunction)allocate;
  }
  if (!strcmp(name, "vkGetSemaphoreCounterValue")) {
    real_count = real;
    return (PFN_vkVoidFunction)count;
  }
  if (!strcmp(name, "vkWaitSemaphores")) {
    real_wait = real;
    return (PFN_vkVoidFunction)wait_for;
  }
  return real;
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name) {
  PFN_vkGetInstanceProcAddr next = dlsym(dlopen("libvulkan.so", RTLD_NOW), "vkGetInstanceProcAddr");
  PFN_vkVoidFunction real = next(instance, name);
  if (strcmp(name, "vkGetDeviceProcAddr")) return real;
  real_find = real;
  return (PFN_vkVoidFunction)find;
}
