graft_add_plugin(device_planning plugin.cpp widening.cpp layouts.cpp streams.cpp)
