<robot name="cart">
  <link name="footprint"/>
  <link name="chassis">
    <inertial><mass value="2"/></inertial>
    <collision><geometry><box size="0.4 0.2 0.06"/></geometry></collision>
    <collision><origin xyz="-0.17 0 -0.05"/><geometry><sphere radius="0.03"/></geometry></collision>
  </link>
  <link name="camera"/>
  <link name="left">
    <inertial><mass value="0.4"/></inertial>
    <collision><origin rpy="1.5707963 0 0"/><geometry><cylinder radius="0.08" length="0.03"/></geometry></collision>
  </link>
  <link name="right">
    <inertial><mass value="0.4"/></inertial>
    <collision><origin rpy="1.5707963 0 0"/><geometry><cylinder radius="0.08" length="0.03"/></geometry></collision>
  </link>
  <joint name="mount" type="fixed"><parent link="footprint"/><child link="chassis"/><origin xyz="0 0 0.08"/></joint>
  <joint name="mast" type="fixed"><parent link="chassis"/><child link="camera"/><origin xyz="0 0 0.1"/></joint>
  <joint name="left_axle" type="continuous">
    <parent link="chassis"/><child link="left"/><origin xyz="0.12 0.13 0"/><axis xyz="0 1 0"/>
  </joint>
  <joint name="right_axle" type="continuous">
    <parent link="chassis"/><child link="right"/><origin xyz="0.12 -0.13 0"/><axis xyz="0 1 0"/>
  </joint>
</robot>
