//! Functions that the JDK's libraries import but never get to call. They bind eagerly, so the names must exist.

use phin_vm::execution::fatal;

macro_rules! unreachable_exports {
    ($reason:literal: $($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> ! {
            fatal(concat!("native code has called ", stringify!($name), ", ", $reason))
        }
    )*};
}

unreachable_exports! { "whose native method is built into phin":
    JVM_ArrayCopy JVM_CurrentThread JVM_DumpThreads JVM_FreeMemory JVM_GC
    JVM_GetAndClearReferencePendingList JVM_HasReferencePendingList JVM_HoldsLock JVM_IHashCode JVM_InternString
    JVM_Interrupt JVM_IsThreadAlive JVM_MaxMemory JVM_PhantomReferenceRefersTo JVM_ReferenceClear
    JVM_ReferenceRefersTo JVM_ResumeThread JVM_SetNativeThreadName JVM_SetThreadPriority JVM_Sleep JVM_StartThread
    JVM_StopThread JVM_SuspendThread JVM_TotalMemory JVM_WaitForReferencePendingList JVM_Yield
    JVM_GetRandomSeedForDumping JVM_InitializeFromArchive JVM_IsCDSDumpingEnabled JVM_IsDumpingClassList
    JVM_IsSharingEnabled JVM_CurrentCarrierThread JVM_EnsureMaterializedForStackWalk_func JVM_FindScopedValueBindings
    JVM_GetNextThreadIdOffset JVM_GetStackTrace JVM_RegisterContinuationMethods JVM_ScopedValueCache
    JVM_SetCurrentThread JVM_SetScopedValueCache JVM_SetStackWalkContinuation JVM_VirtualThreadEnd
    JVM_VirtualThreadHideFrames JVM_VirtualThreadMount JVM_VirtualThreadStart JVM_VirtualThreadUnmount
    JVM_CreateThreadSnapshot JVM_GetCDSConfigStatus JVM_NeedsClassInitBarrierForCDS JVM_SleepNanos
    JVM_Clone JVM_CountStackFrames JVM_DoPrivileged JVM_IsInterrupted JVM_MonitorNotify JVM_MonitorNotifyAll JVM_MonitorWait
    JVM_GetClassName JVM_GetComponentType JVM_GetStackTraceDepth JVM_GetStackTraceElement
    JVM_TakeVirtualThreadListToUnblock JVM_VirtualThreadDisableSuspend JVM_VirtualThreadPinnedEvent
}

unreachable_exports! { "which belongs to HotSpot's class data sharing":
    JVM_DefineArchivedModules JVM_DumpClassListToFile JVM_DumpDynamicArchive JVM_LogLambdaFormInvoker
    JVM_LookupLambdaProxyClassFromArchive JVM_RegisterLambdaProxyClassForArchiving
}

unreachable_exports! { "which serves the JDK's old verifier, and phin has its own":
    JVM_FindClassFromClass JVM_GetCPClassNameUTF JVM_GetCPFieldClassNameUTF JVM_GetCPFieldModifiers
    JVM_GetCPFieldSignatureUTF JVM_GetCPMethodClassNameUTF JVM_GetCPMethodModifiers JVM_GetCPMethodNameUTF
    JVM_GetCPMethodSignatureUTF JVM_GetClassCPEntriesCount JVM_GetClassCPTypes JVM_GetClassFieldsCount
    JVM_GetClassMethodsCount JVM_GetClassNameUTF JVM_GetFieldIxModifiers JVM_GetMethodIxArgsSize
    JVM_GetMethodIxByteCode JVM_GetMethodIxByteCodeLength JVM_GetMethodIxExceptionIndexes
    JVM_GetMethodIxExceptionTableEntry JVM_GetMethodIxExceptionTableLength JVM_GetMethodIxExceptionsCount
    JVM_GetMethodIxLocalsCount JVM_GetMethodIxMaxStack JVM_GetMethodIxModifiers JVM_GetMethodIxNameUTF
    JVM_GetMethodIxSignatureUTF JVM_IsConstructorIx JVM_IsSameClassPackage JVM_IsVMGeneratedMethodIx JVM_ReleaseUTF
}
