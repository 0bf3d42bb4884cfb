/* A Vulkan loader that passes everything to the real one, but fails as a device can:
 * it gives out 600 MiB in all, and is lost once the file $LOSS exists. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

static PFN_vkVoidFunction real_allocate, real_wait, real_find;

static VkResult allocate(VkDevice device, const VkMemoryAllocateInfo *info,
                         const VkAllocationCallbacks *callbacks, VkDeviceMemory *memory) {
  static VkDeviceSize left = 600 << 20;
  if (info->allocationSize > left) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  left -= info->allocationSize;
  return ((PFN_vkAllocateMemory)real_allocate)(device, info, callbacks, memory);
}

static VkResult wait_for(VkDevice device, const VkSemaphoreWaitInfo *info, uint64_t timeout) {
  VkResult result = ((PFN_vkWaitSemaphores)real_wait)(device, info, timeout);
  return access(getenv("LOSS"), F_OK) ? result : VK_ERROR_DEVICE_LOST;
}

static PFN_vkVoidFunction find(VkDevice device, const char *name) {
  PFN_vkVoidFunction real = ((PFN_vkGetDeviceProcAddr)real_find)(device, name);
  if (!strcmp(name, "vkAllocateMemory")) return real_allocate = real, (PFN_vkVoidFunction)allocate;
  if (!strcmp(name, "vkWaitSemaphores")) return real_wait = real, (PFN_vkVoidFunction)wait_for;
  return real;
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name) {
  PFN_vkGetInstanceProcAddr next = dlsym(dlopen("libvulkan.so", RTLD_NOW), "vkGetInstanceProcAddr");
  PFN_vkVoidFunction real = next(instance, name);
  return strcmp(name, "vkGetDeviceProcAddr") ? real : (real_find = real, (PFN_vkVoidFunction)find);
}
